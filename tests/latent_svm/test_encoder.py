"""A tagger with a pretrained encoder, on tiny random models."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import qa_lab
from latent_svm import Tagger
from latent_svm.io import read_tagged
from latent_svm.pretrained import WordEncoder, models, words
from lsvm.cli import main

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
FILE = Path(qa_lab.__file__).parent / "sample/names.train.conll"
X, y = [s.words for s in read_tagged(FILE)], [s.tags for s in read_tagged(FILE)]
LETTERS = "abcdefghijklmnopqrstuvwxyz"


def tiny(folder, kind="bert", seed=0):
    """Its pieces are letters, and it has room for 30 of them."""
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    if kind == "roberta":
        pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "\u0120", *LETTERS]
        (folder / "vocab.json").write_text(json.dumps({p: k for k, p in enumerate(pieces)}))
        (folder / "merges.txt").write_text("#version: 0.2\n")
        tokenizer = transformers.RobertaTokenizer.from_pretrained(folder)
    else:
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS]
        pieces += [f"##{letter}" for letter in LETTERS]
        (folder / "vocab.txt").write_text("\n".join(pieces))
        tokenizer = transformers.BertTokenizer.from_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
    sizes |= {"vocab_size": len(pieces), "max_position_embeddings": 34, "initializer_range": 0.1}
    sizes["hidden_dim" if kind == "distilbert" else "intermediate_size"] = 32
    torch.manual_seed(seed)
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **sizes))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def folder(tmp_path):
    return tiny(tmp_path / "encoder")


@pytest.mark.parametrize("in_8_bits", [False, True])
@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_a_vector_is_the_mean_of_the_words_pieces(kind, in_8_bits, tmp_path, monkeypatch):
    monkeypatch.setattr(models, "fastest_type", lambda device: torch.float32)
    encoder, sentence = WordEncoder(tiny(tmp_path / kind, kind), device="cpu"), ["ada", "ran", "by"]
    encoder.in_8_bits = in_8_bits
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder.folder, add_prefix_space=True)
    cut = tokenizer(sentence, is_split_into_words=True, return_tensors="pt")
    model = transformers.AutoModel.from_pretrained(encoder.folder)
    layer = model(cut["input_ids"], output_hidden_states=True).hidden_states[2][0].detach().numpy()
    expected = [layer[[word == k for word in cut.word_ids()]].mean(axis=0) for k in range(3)]
    got = encoder.vectors([["a", "longer", "one", "beside"], sentence], cached=False)[1]
    assert got == pytest.approx(np.array(expected), abs=0.08 if in_8_bits else 0.005)


@pytest.mark.parametrize(
    "machine, feature, in_floats",
    [
        ("x86_64", "avx2", True),
        ("AMD64", "avx512f", True),
        ("x86_64", "avxvnni", False),
        ("x86_64", "avx512vnni", False),
        ("arm64", "neon", False),
    ],
)
def test_an_encoder_sums_in_floats_where_8_bits_clip(
    machine, feature, in_floats, folder, monkeypatch
):
    encoder = WordEncoder(folder, device="cpu")
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr("llvmlite.binding.get_host_cpu_features", lambda: {feature: True})
    model = models.int8_model(encoder.folder, encoder.revision, "Encoder", 1, encoder.layer)
    assert model.compute_type == ("float32" if in_floats else "int8_float32")


def test_a_word_with_no_pieces_shifts_no_other(folder):
    odd = [["a", word, "b"] for word in ("?", "\u200b", "", "\ud800")]
    unknown, *others, empty = WordEncoder(folder).vectors([*odd, []])
    assert empty.shape == (0, 32)
    assert all(np.allclose(vectors, unknown, atol=0.01) for vectors in others)


def test_a_long_sentence_is_read_in_windows(folder):
    long = np.random.default_rng(0).choice(list(LETTERS), 100).tolist()
    whole, first, middle, last = WordEncoder(folder).vectors(
        [long, long[:30], long[30:60], long[70:]]
    )
    assert len(whole) == 100
    for got, expected in [
        (whole[:20], first[:20]),
        (whole[40:50], middle[10:20]),
        (whole[90:], last[20:]),
    ]:
        assert got == pytest.approx(expected, abs=0.01)


def test_training_encodes_once_and_prediction_keeps_nothing(folder, monkeypatch, tmp_path):
    read, run = [], words.WordEncoder._encoded
    monkeypatch.setenv("LSVM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(words.WordEncoder, "_encoded", lambda e, s: read.extend(s) or run(e, s))
    tagger = Tagger(encoder=folder).fit(X, y).fit(X, y)
    assert len(read) == len(set(map(tuple, X)))
    assert tagger.predict([["new"]]) == tagger.predict([["new"]])
    assert read[-2:] == [["new"], ["new"]]


def test_the_fitted_tagger_scores_as_the_chain_that_was_trained(folder):
    tagger = Tagger(encoder=folder)
    learner = tagger.learner(X[:20], y[:20], dev=(X[20:], y[20:]))
    learner.converge(np.ones(20))
    assert tagger.predict(X[20:]) == learner.predict("dev") != y[20:]
    assert tagger.predict([X[20], []]) == [*learner.predict("dev")[:1], []]


def test_a_saved_tagger_takes_only_its_own_encoder(folder, tmp_path):
    tagger, saved = Tagger(encoder=Path(folder), layer=1).fit(X, y), tmp_path / "m"
    tagger.save(saved)
    expected = tagger.entities(["Maren Holt flew to Port Isling."])
    moved = shutil.move(folder, tmp_path / "moved")
    with pytest.raises(ValueError, match="there is no model in"):
        Tagger.load(saved)
    loaded = pickle.loads(pickle.dumps(Tagger.load(saved, encoder=moved)))
    assert loaded.entities(["Maren Holt flew to Port Isling."]) == expected
    tiny(folder, seed=1)
    with pytest.raises(ValueError, match="now holds another"):
        Tagger.load(saved)
    with pytest.raises(ValueError, match="and not with some/other"):
        loaded.set_params(encoder="some/other").predict(X)


def test_a_copy_of_the_encoder_may_lie_in_the_hubs_cache(folder, tmp_path):
    tagger = Tagger(0.1, encoder=folder).fit(X, y)
    tagger.save(tmp_path / "m")
    snapshot = shutil.copytree(folder, tmp_path / "snapshots" / ("a" * 40))
    assert Tagger.load(tmp_path / "m", encoder=snapshot).predict(X) == tagger.predict(X)
    tiny(snapshot, seed=1)
    with pytest.raises(ValueError, match="now holds another"):
        Tagger.load(tmp_path / "m", encoder=snapshot)


def test_a_taught_tagger_learns_unlabelled_words_and_needs_no_encoder(folder, tmp_path):
    texts = [" ".join(sentence) for sentence in X[40:]]
    taught = Tagger(encoder=folder).fit(X[:40], y[:40], unlabelled=[*texts, ["Zork", "ran"]])
    taught.save(tmp_path / "m")
    shutil.rmtree(folder)
    assert taught.encoder_ is None and taught.tuning_.on == "4 held out of train"
    assert Tagger.load(tmp_path / "m").predict(X) == taught.predict(X)
    alone = Tagger().fit(X[:40], y[:40])
    assert len(taught.chains_[0].svm.model_.vocabulary_) > len(
        alone.chains_[0].svm.model_.vocabulary_
    )
    with pytest.raises(ValueError, match="with an encoder; name one"):
        Tagger().fit(X, y, unlabelled=texts)


def test_bad_choices_are_refused(folder):
    with pytest.raises(ValueError, match="from 1 to 3, not 4"):
        Tagger(encoder=folder, layer=4).fit(X, y)
    with pytest.raises(ValueError, match="but no encoder"):
        Tagger(layer=2).fit(X, y)


def test_the_command_trains_with_an_encoder(folder, tmp_path, capsys):
    out = str(tmp_path / "m")
    assert not main(["train", "tagging", "--data", str(FILE), "--encoder", folder, "--out", out])
    assert f"{folder}, layer 2" in capsys.readouterr().out
    moved = shutil.move(folder, tmp_path / "moved")
    assert main(["predict", out, str(FILE)])
    assert "--encoder" in capsys.readouterr().err
    assert not main(["predict", out, str(FILE), "--encoder", str(moved), "--device", "cpu"])


def test_without_an_encoder_torch_is_not_imported():
    code = (
        "import sys, lsvm.tasks.tagging; from latent_svm import Tagger\n"
        "Tagger().fit([['Ada', 'ran']], [['B-PER', 'O']]).entities(['Ada ran'])\n"
        "assert not {'torch', 'transformers', 'ctranslate2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
