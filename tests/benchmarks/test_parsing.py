"""The parser beside UDPipe 1's, and how trees scale. UDPipe trains for over an hour, once."""

import gzip
import re
import time
from importlib.metadata import version

import numpy as np
import pytest
from scipy import sparse
from udtools import udeval

from latent_svm import LatentSSVM, Tree
from latent_svm.io import read_tagged
from latent_svm.segmenter import Segmenter, as_written
from lsvm.cli import main
from qa_data.runtime import cache_folder
from tests.benchmarks.timing import process
from tests.lsvm import models

ENCODER = "google-bert/bert-base-multilingual-cased"
AFRIKAANS, ATIS = "ud-afrikaans/af_afribooms", "ud-english-atis/en_atis"


def unpacked(data, name, split, folder):
    packed = data / "structured" / f"{name}-ud-{split}.conllu.gz"
    (path := folder / f"{split}.conllu").write_bytes(gzip.decompress(packed.read_bytes()))
    return path


def official(gold, system):
    scores = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, system)))
    return 100 * scores["UAS"].f1, 100 * scores["LAS"].f1


def ours(train, dev, folder, encoder=""):
    """UAS, LAS, and the CPU seconds from the file to the saved model."""
    (few := folder / "few.conllu").write_bytes(b"\n\n".join(train.read_bytes().split(b"\n\n")[:80]))
    models.train("parsing", few)  # loads the kernels
    began = time.process_time()
    models.train("parsing", train, n_jobs=1, encoder=encoder).save(folder / "model")
    seconds, out = time.process_time() - began, folder / "ours.conllu"
    assert main(["predict", str(folder / "model"), str(dev), "--out", str(out)]) == 0
    return *official(dev, out), seconds


def udpipe_model(train, dev, from_text):
    """UDPipe with its default settings, and its CPU seconds. It stops early on dev."""
    peer = pytest.importorskip("ufal.udpipe")

    def read(path):
        reader, sentences = peer.InputFormat.newConlluInputFormat(), peer.Sentences()
        reader.setText(path.read_text("utf-8"))
        while reader.nextSentence(sentence := peer.Sentence()):
            sentences.push_back(sentence)
        return sentences

    name = f"udpipe-{version('ufal.udpipe')}-afrikaans{'-text' if from_text else ''}"
    kept = cache_folder() / "benchmarks" / name
    if not (kept / "seconds").exists():
        kept.mkdir(parents=True, exist_ok=True)
        first = peer.Trainer.DEFAULT if from_text else peer.Trainer.NONE
        steps = (first, first, peer.Trainer.DEFAULT)  # the tokenizer, the tagger and the parser
        began = time.process_time()
        model = peer.Trainer.train("morphodita_parsito", read(train), read(dev), *steps)
        (kept / "model").write_bytes(model)
        (kept / "seconds").write_text(str(time.process_time() - began))
    return peer, peer.Model.load(str(kept / "model")), float((kept / "seconds").read_text())


def udpipe(train, dev, folder):
    """The same as `ours`. It also reads gold FEATS."""
    (peer, model, seconds), out = udpipe_model(train, dev, False), folder / "udpipe.conllu"
    pipeline = peer.Pipeline(model, "conllu", peer.Pipeline.NONE, peer.Pipeline.DEFAULT, "conllu")
    out.write_text(pipeline.process(dev.read_text("utf-8")), "utf-8")
    return *official(dev, out), seconds


def test_afrikaans_beside_udpipe(data, tmp_path):
    files = [unpacked(data, AFRIKAANS, split, tmp_path) for split in ("train", "dev")]
    theirs, own = udpipe(*files, tmp_path), ours(*files, tmp_path)
    for name, row in (("UDPipe 1", theirs), ("latent-svm", own)):
        print("\n{}: dev UAS {:.2f}, LAS {:.2f}, trained in {:.0f} CPU s".format(name, *row))
    assert own[0] >= max(theirs[0], 86.5)
    assert own[1] >= max(theirs[1], 82.5)
    assert own[2] <= theirs[2] / 10


def labelled_arcs(treebank):
    """The arcs of a file that udeval has loaded, each with the places of its words in the text."""

    def place(word):
        return word and (word.span.start, word.span.end)

    return {(place(w), place(w.parent), w.columns[udeval.DEPREL]) for w in treebank.words}


def resampled_las(gold, system):
    """LAS on 2,000 samples of the gold sentences, which are the same for every system."""
    true, found = labelled_arcs(gold), labelled_arcs(system)
    ends = [sentence.end for sentence in gold.sentences]
    samples = np.random.default_rng(0).integers(len(ends), size=(2000, len(ends)))

    def count(arcs):
        sentences = np.searchsorted(ends, [arc[0][1] for arc in arcs])
        return np.bincount(sentences, minlength=len(ends))[samples].sum(axis=1)

    return 200 * count(true & found) / (count(true) + count(found))


@pytest.mark.parametrize("encoder", ["", ENCODER], ids=["templates", "encoder"])
@pytest.mark.parametrize("split", ["dev", "test"])
def test_raw_text_beside_udpipe(split, encoder, data, tmp_path):
    """Both get the text of all the split's sentences as one paragraph."""
    train, dev, scored = (unpacked(data, AFRIKAANS, s, tmp_path) for s in ("train", "dev", split))
    text = " ".join(re.findall(r"(?m)^# text = (.*)", scored.read_text("utf-8")))
    (prose := tmp_path / "prose.txt").write_text(text, "utf-8")
    peer, model, their_seconds = udpipe_model(train, dev, True)
    pipeline = peer.Pipeline(model, "tokenize", *[peer.Pipeline.DEFAULT] * 2, "conllu")
    (theirs := tmp_path / "udpipe.conllu").write_text(pipeline.process(text), "utf-8")
    *with_tags, seconds = ours(train, scored, tmp_path, encoder)
    print("With gold words and tags: UAS {:.2f}, LAS {:.2f}".format(*with_tags))
    own = tmp_path / "text.conllu"
    assert main(["predict", str(tmp_path / "model"), str(prose), "--text", "--out", str(own)]) == 0
    gold, las, samples = udeval.load_conllu_file(str(scored)), [], []
    for name, path, cpu in (("UDPipe 1", theirs, their_seconds), ("latent-svm", own, seconds)):
        system = udeval.load_conllu_file(str(path))
        scores = udeval.evaluate(gold, system)
        las.append(scores["LAS"].f1)
        samples.append(resampled_las(gold, system))
        shown = (
            f"{m} {100 * scores[m].f1:.2f}" for m in ("Words", "Sentences", "UPOS", "UAS", "LAS")
        )
        bounds = np.percentile(samples[-1], [2.5, 97.5]).round(1)
        print(f"\n{name}, {split}: {', '.join(shown)} {bounds}, trained in {cpu:.0f} CPU s")
    lead = np.percentile(samples[1] - samples[0], [2.5, 97.5])
    print(f"Our lead in LAS: {100 * (las[1] - las[0]):.2f} {lead.round(1)}")
    assert las[1] >= las[0]


def test_boundaries_from_token_lists(data):
    """Spanish CoNLL-2002 shows no spacing, so its dev sentences are joined with the likeliest."""
    train, dev = (
        [sentence.words for sentence in read_tagged(data / f"structured/conll2002/esp.{split}.gz")]
        for split in ("train", "testa")
    )
    (text, gold), scores = as_written(dev), []

    def spans(sentences):
        return {span for s in sentences for span in s}, {(s[0][0], s[-1][1]) for s in sentences}

    for name, segmenter in (("rules", Segmenter()), ("learned", Segmenter.learned(train))):
        began = time.process_time()
        found = [sentence.offsets for sentence in segmenter.split(text)]
        speed = sum(map(len, found)) / (time.process_time() - began)
        pairs = zip(spans(gold), spans(found), strict=True)
        scores = [200 * len(a & b) / (len(a) + len(b)) for a, b in pairs]
        print(f"\n{name}: words {scores[0]:.2f}, sentences {scores[1]:.2f}, {speed:,.0f} words/s")
    assert scores[0] >= 99.2
    assert scores[1] >= 94.5


def test_atis(data, tmp_path):
    files = [unpacked(data, ATIS, split, tmp_path) for split in ("train", "dev")]
    uas, las, seconds = ours(*files, tmp_path)
    print(f"\nAtis: dev UAS {uas:.2f}, LAS {las:.2f}, trained in {seconds:.0f} CPU s")
    assert uas >= 93.3
    assert las >= 90


def decoding_seconds(n, projective):
    """The CPU time to predict one graph in which each node has ten random heads and a neighbour."""
    rng = np.random.default_rng(0)
    dependents = np.repeat(np.arange(1, n), 11)
    heads = rng.integers(n, size=len(dependents))
    heads[::11] = np.arange(n - 1)
    arcs = np.unique(np.column_stack([heads, dependents]), axis=0)
    x = (n, arcs, sparse.csr_array(rng.normal(size=(len(arcs), 2))))
    small = (3, [(0, 1), (0, 2), (1, 2), (2, 1)], rng.normal(size=(4, 2)))
    svm, times = LatentSSVM(Tree(projective), random_state=0).fit([small], [[0, 1]]), []
    for _ in range(3):
        began = time.process_time()
        svm.predict([x])
        times.append(time.process_time() - began)
    return min(times)


@pytest.mark.parametrize(("projective", "n", "needed"), [(False, 2000, 13), (True, 200, 100)])
def test_decoding_at_ten_times_the_nodes(projective, n, needed):
    """`needed` is the growth of m log m, or of n m. The rest is allowed for the caches."""
    small, large = (decoding_seconds(size, projective) for size in (n, 10 * n))
    print(f"\nprojective={projective}: {small:.4f} s at {n} nodes, {large:.4f} s at {10 * n}")
    assert large <= 2.5 * needed * small


def test_training_at_ten_times_the_words(data, tmp_path):
    sentences = unpacked(data, ATIS, "train", tmp_path).read_bytes().split(b"\n\n")
    measured = []
    for count in (20, 420, 4200):  # the first is the cost of starting
        (part := tmp_path / f"{count}.conllu").write_bytes(b"\n\n".join(sentences[:count]))
        words = ("train", "parsing", "--data", part, "--set", "n_jobs=1", "--out", tmp_path / "m")
        measured.append(process("-m", "lsvm", *words))
        print(f"\n{count} sentences: {measured[-1][0]:.1f} s, {measured[-1][1] / 1e6:.0f} MB")
    start, small, large = np.array(measured)
    assert large[0] <= 10 * small[0]
    assert large[1] - start[1] <= 13 * (small[1] - start[1])
