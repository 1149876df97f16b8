"""How the time to fit a structured model varies with its tolerance, labels, length and cores."""

import time
from functools import partial

import numpy as np
import pytest

from latent_svm import Chain, Graph, LatentSSVM, Segments, Tagger, Tree
from latent_svm.io import read_conllu
from latent_svm.metrics import entity_scores
from latent_svm.text import ArcFeatures, spans_of
from tests.benchmarks import graph_data, taggers
from tests.benchmarks.timing import best_of, in_turns

pytestmark = pytest.mark.filterwarnings("ignore:.* does not allow")


@pytest.fixture(scope="module")
def spanish(data):
    return taggers.spanish(data, "train")


def fit(model, X, y, **settings):
    return LatentSSVM(model, **settings, random_state=0).fit(X, y)


def joined(sentences, count):
    starts = range(0, len(sentences), count)
    return [[token for s in sentences[at : at + count] for token in s] for at in starts]


def test_the_default_tolerance_on_dicts(spanish, data):
    X_dev, y_dev = taggers.spanish(data, "testa")
    fit(Chain(), spanish[0][:500], spanish[1][:500])  # loads the compiled code
    fits = (partial(fit, Chain(), *spanish, tol=tol) for tol in ("auto", 1e-3))
    (quick, default), (slow, close) = in_turns(1, *fits, clock=time.process_time)
    f1, close_f1 = (100 * entity_scores(y_dev, svm.predict(X_dev)).f1 for svm in (default, close))
    print(f"\ndefault: F1 {f1:.2f} in {quick:.1f} s; tol=1e-3: {close_f1:.2f} in {slow:.1f} s")
    assert f1 >= close_f1 - 0.3
    assert 1.5 * quick <= slow


def test_nine_hundred_tags(spanish):
    """A word's tag is its rank among the distinct words, modulo 900.

    `Tagger` must take no longer than `ap` needs to come within half a point of its accuracy. That
    is measured on the known words of the next hundred sentences, since others cannot be guessed.
    """
    count = np.searchsorted(np.cumsum([len(x) for x in spanish[0]]), 7000) + 1
    (X, X_next), ranks = (spanish[0][:count], spanish[0][count : count + 100]), {}
    words, next_words = ([[token["lower"] for token in x] for x in part] for part in (X, X_next))
    y = [[f"t{ranks.setdefault(word, len(ranks)) % 900}" for word in text] for text in words]

    def accuracy(predicted):
        pairs = zip(np.concatenate(next_words), np.concatenate(predicted), strict=True)
        return 100 * np.mean([tag == f"t{ranks[w] % 900}" for w, tag in pairs if w in ranks])

    def timed(work, *arguments, **settings):
        return best_of(1, partial(work, *arguments, **settings), time.process_time)

    fit(Chain(), X[:5], y[:5], warm_start=True).fit(X[:5], y[:5])  # loads the compiled code
    chain_seconds, _ = timed(fit, Chain(), X, y)
    seconds, tagger = timed(Tagger().fit, words, y)
    ours = accuracy(tagger.predict(next_words))
    print(f"\nChain: {chain_seconds:.1f} s; Tagger: {seconds:.1f} s, {ours:.2f} right")

    def ap(iterations):
        their_seconds, tag = timed(taggers.crfsuite, X, y, "ap", max_iterations=iterations)
        theirs = accuracy(tag(X_next))
        print(f"ap, {iterations} iterations: {their_seconds:.1f} s, {theirs:.2f} right")
        return their_seconds, theirs

    five_seconds, theirs = ap(5)
    in_our_time = max(int(5 * seconds / five_seconds), 1)
    if in_our_time != 5:
        _, theirs = ap(in_our_time)
    assert chain_seconds <= five_seconds
    assert theirs < ours - 0.5


@pytest.mark.parametrize("model", [Chain(), Segments()], ids=["chain", "segments"])
def test_samples_ten_times_as_long(model, spanish):
    fits = []
    for count in (1, 10):
        X, y = (joined(part[: 400 * count], count) for part in spanish)
        y = [spans_of(tags) for tags in y] if isinstance(model, Segments) else y
        fits.append(partial(fit, model, X, y, C=0.1, tol=0.01))
    (short, _), (long, _) = in_turns(3, *fits, clock=time.process_time)
    print(f"\n{short:.2f} s and {long:.2f} s, {long / short:.1f}x")
    assert long <= 12 * short


def names(data):
    return Chain(), *taggers.spanish(data, "train"), {"C": 0.3}


def parts_of_speech(data):
    X, _ = taggers.spanish(data, "train")
    X, shown = X[:3000], ("lower", "title", "prefix3", "suffix2", "suffix3", "-1:lower", "+1:lower")
    y = [[token["pos"] for token in x] for x in X]
    return Chain(), [[{k: t[k] for k in shown if k in t} for t in x] for x in X], y, {"C": 0.3}


def snakes(data):
    return Graph(), *graph_data.snakes(data, "train", "colours"), {"C": 0.1, "tol": 0.01}


def horses(data):
    X, y = graph_data.horses(data, "train", "grid")
    return Graph(attractive=True), X, y, {"C": 0.01, "tol": 0.05}


def treebank(data):
    sentences = read_conllu(data / "structured/ud-afrikaans/af_afribooms-ud-train.conllu.gz")
    y = [list(sentence.heads) for sentence in sentences]
    return Tree(), ArcFeatures().fit_transform(sentences, y), y, {"C": 0.01, "tol": 0.05}


@pytest.mark.parametrize("problem", [names, parts_of_speech, snakes, horses, treebank])
def test_two_cores(problem, data):
    """This one is timed by the clock, and needs a quiet machine."""
    model, X, y, settings = problem(data)
    fits = (partial(fit, model, X, y, n_jobs=jobs, **settings) for jobs in (1, 2))
    (one, alone), (two, shared) = in_turns(3, *fits)
    print(f"\n{problem.__name__}: one thread {one:.2f} s, two {two:.2f} s, {one / two:.2f}x")
    np.testing.assert_array_equal(alone.coef_, shared.coef_)
    assert one >= 1.5 * two
