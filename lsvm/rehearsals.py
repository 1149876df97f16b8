"""A small run of every built-in model, so that numba compiles each kernel that one can call.

A kernel is compiled for the types of its arguments, and some are chosen by the size of the data. So
the runs vary both. They use only what a user can, and what they learn is thrown away.
"""

from collections.abc import Callable, Iterator
from importlib.util import find_spec
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

import latent_svm as lib
from alignment import AlignmentModel, Language, prepare
from latent_svm import LatentSSVM, decoders
from latent_svm.kernels import Array
from lsvm.demos import questions_demo, tagging_demo
from qa_data import Question

_SAMPLES = 12
_TAGS = ["B-A", "I-A", "O", "B-B"]


def rehearsals() -> list[Callable[[], object]]:
    """List the runs. Neighbours share few kernels, since they may be compiled at the same time."""
    runs: list[Callable[[], object]] = [_chains, _classes, _transducer, _alignments, _graphs]
    runs += [_trees, _bags, _rankings, _parser, _decoders, _spans, tagging_demo]
    return runs + ([_networks, _layers] if find_spec("torch") else [])


def _rows(count: int, width: int = 4) -> Array:
    return np.random.default_rng(count).normal(size=(count, width))


def _storages(matrix: Array) -> Iterator[Any]:
    for kind in (np.float64, np.float32):
        yield matrix.astype(kind)
        yield sparse.csr_array(matrix.astype(kind))


def _use(model: Any, X: Any, y: Any, latent: bool = False) -> LatentSSVM:
    """Train a model in each way, and predict with it."""
    svm = LatentSSVM(model, tol=0.01, max_iter=30, max_rounds=3, n_jobs=1, random_state=0)
    learner = svm.learner(X, y)
    ones = np.ones(len(learner.losses()))
    learner.train_pass(ones * (np.arange(len(ones)) > 1))
    if not learner.cannot_look_ahead(False, False):
        learner.look_ahead(np.arange(2))
    if not learner.cannot_look_ahead(True, False):
        learner.look_ahead(np.arange(2), np.zeros(2, np.int64))
    learner.converge(ones)
    svm.set_params(l1=0.01).fit(X, y)
    svm.set_params(l1=0.0).fit(X, y).partial_fit(X, y)
    svm.set_params(warm_start=True).fit(X, y).set_params(C=2.0).fit(X, y, ones).score(X, y)
    if latent:
        svm.set_params(warm_start=False, n_init=2).fit(X, y)
        svm.set_params(init="guess").fit(X, y, latent_init=svm.predict_latent(X, y))
        svm.predict_latent(X)
    return svm


def _classes() -> None:
    for classes, (count, width) in product((2, 3), [(_SAMPLES, 4), (300, 2000)]):
        y, rows = np.arange(count) % classes, _rows(count, width)
        rows[:, 20:] = 0.0  # the large problem stays sparse
        for X in _storages(rows):
            _use(lib.Multiclass(), X, y).decision_function(X)


def _chains() -> None:
    y = [_TAGS] * 80  # with this many positions, dense columns are kept apart
    dicts = [[{"word": f"{tag}{i}", "size": 0.5} for tag in _TAGS] for i in range(len(y))]
    pairs = [(sparse.csr_array(_rows(4)), _rows(4, 30))] * len(y)
    for X in (dicts, pairs, [_rows(4, 30)] * len(y), [_rows(4).astype(np.float32)] * len(y)):
        svm = _use(lib.Chain(scheme="BIO"), X, y).calibrate(X, y)
        svm.predict_confidence(X)
        svm.predict(X[:1])
        svm.predict_n_best(X, 2)
        svm.predict(X, allowed=[[None, None, {"O"}, None]] * len(y))
        svm.decision_function(X)
    _use(lib.Chain(seen_pairs_only=True), dicts, [[*_TAGS[:3], None], *y[1:]])
    _use(lib.Chain(hash_size=64), dicts, y)
    _use(lib.LatentChain(), dicts, y, latent=True).predict_n_best(dicts, 2)


def _spans() -> None:
    _use(lib.Segments(), [_rows(4)] * _SAMPLES, [[(0, 2, "a"), (3, 4, "b")]] * _SAMPLES)


def _graphs() -> None:
    edges = lib.grid_edges((2, 3))
    X, y = [(_rows(6), edges)] * _SAMPLES, [np.arange(6) % 3] * _SAMPLES
    _use(lib.Graph(), X, y)
    _use(lib.Graph(), [(_rows(6), edges, _rows(len(edges)))] * _SAMPLES, y)
    _use(lib.LatentGraph(), X, y, latent=True)
    for links in (None, "chow-liu", "full"):
        rows = _rows(_SAMPLES)
        _use(lib.MultiLabel(links), rows, 1 * (rows > 0)).decision_function(rows)


def _trees() -> None:
    arcs = np.array(list(product(range(4), range(1, 4))))
    X = [(4, arcs, _rows(len(arcs)))] * _SAMPLES
    _use(lib.Tree(), X, [[-1, 2, 0, 2]] * _SAMPLES)
    _use(lib.Clustering(), X, [[0, 0, 1, 1]] * _SAMPLES, latent=True)


def _bags() -> None:
    X, y = [_rows(2 + i) for i in range(_SAMPLES)], np.arange(_SAMPLES) % 2
    strings = ["".join(np.random.default_rng(i).choice(list("ACGT"), 20)) for i in range(len(y))]
    _use(lib.MultiInstance(), X, y, latent=True).decision_function(X)
    _use(lib.LatentMulticlass(), X, y, latent=True).decision_function(X)
    _use(lib.Motif(4), strings, y, latent=True).decision_function(strings)


def _rankings() -> None:
    X, bags = [_rows(3)] * _SAMPLES, [[_rows(2), _rows(3), _rows(4)]] * _SAMPLES
    for truth in (1, [0, 2, 1], {0, 1}):
        _use(lib.Ranking(), X, [truth] * _SAMPLES).decision_function(X)
        _use(lib.LatentRanking(), bags, [truth] * _SAMPLES, latent=True).decision_function(bags)


def _transducer() -> None:
    X, y = ["walk", "jump", "bake", "love"], ["walked", "jumped", "baked", "loved"]
    _use(lib.Transducer(), X, y, latent=True).predict_n_best(X, 2)


def _parser() -> None:
    tree = {"heads": [2, 3, 0, 3], "relations": ["det", "nsubj", "root", "punct"]}
    treebank = [
        SimpleNamespace(words=["The", f"dog{i}", "ran", "."], tags=list("DNVP"), **tree)
        for i in range(_SAMPLES)
    ]
    lib.Parser(n_jobs=1).fit(treebank[2:], dev=treebank[:2]).parse(["The cat slept. " * 2000])


def _decoders() -> None:
    tags, transitions, heads = _rows(3), _rows(4), _rows(3)
    decoders.best_tags(tags, transitions)
    decoders.n_best_tags(tags, transitions, n=2)
    decoders.tag_probabilities(tags, transitions)
    for projective in (False, True):
        decoders.best_heads(heads, projective=projective)
        decoders.n_best_heads(heads, n=2, projective=projective)
        decoders.head_probabilities(heads, projective=projective)


def _alignments() -> None:
    questions_demo("lexical")
    passage, foods = "Mia ate soup. Tom ate figs.", ("figs", "soup")
    questions = [
        Question(id=who, passage=passage, question=f"What did {who} eat?", options=foods)
        for who in ("Mia", "Tom", "she")
    ]
    X = prepare(questions, Language.of("lexical"))
    for search in ("exact", "beam", "fixed"):
        _use(AlignmentModel(search=search), X, [1, 0, 1]).set_params(n_init=2).fit(X, [1, 0, 1])


def _layers() -> None:
    import torch

    from latent_svm.nn import ChainLayer, PartsLayer, TreeLayer

    scores, truth = torch.tensor(_rows(3)[None], requires_grad=True), torch.tensor([[2, 0, 2]])
    for loss in ("likelihood", "hinge"):
        for layer in (ChainLayer(4, loss), TreeLayer(loss), TreeLayer(loss, projective=True)):
            layer(scores, truth).backward()
            layer.decode(scores)
            layer.n_best(scores, n=2)
            layer.probabilities(scores)
        X, y = [_rows(4)], [_TAGS]
        parts, by_part = PartsLayer(lib.Chain(), X, y, loss), torch.tensor(_rows(4))
        parts(by_part.requires_grad_(), X, y).backward()
        parts.decode(by_part, X)
        parts.probabilities(by_part, X)


def _networks() -> None:
    import torch

    from neural.memory import Lexicon, MemNN
    from neural.training import NetworkLearner, Schedule
    from neural.trees import Qanta, TreeVocabulary
    from qa_data.datasets import StoryQuestion

    facts = ("Ann ran to the barn.", "Bo ran to the cave.")
    stories = [
        StoryQuestion(id=place, question="Where?", facts=facts, answer=(place,), supports=(k,))
        for k, place in enumerate(["barn", "cave"])
    ]
    forests = [[[("it", "nsubj", 1), (verb, "root", -1)]] for verb in ("barks", "mews")]
    lexicon, vocabulary = Lexicon.of(stories, 1), TreeVocabulary.of(forests, ["dog", "cat"])
    table, generator = torch.tensor(_rows(3 + len(vocabulary.words))).float(), torch.Generator()
    cpu = torch.device("cpu")
    networks: list[tuple[Any, Any]] = [
        (MemNN(lexicon, 4, generator, 2), lexicon.pack(stories, 2, cpu)),
        (Qanta(vocabulary, table, generator), vocabulary.pack(forests, ["dog", "cat"], cpu)),
    ]
    for network, data in networks:
        learner = NetworkLearner(network, {"train": data}, Schedule(1, 2, 0.1))
        learner.train_pass(np.ones(2))
        learner.option_losses()
        learner.evaluate("train")
