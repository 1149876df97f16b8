"""The torch layers against pytorch-crf and torch-struct, in CPU seconds on one thread."""

import os
import subprocess
import sys
import time
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
import torch_struct
from seqeval.metrics import f1_score
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

from latent_svm.io import read_tagged
from latent_svm.nn import ChainLayer, TreeLayer
from tests.benchmarks.timing import in_turns

CHAINS = [(1, 20, 9), (8, 10, 5), (32, 40, 9), (256, 50, 5), (4, 500, 17), (32, 40, 45)]
CHAINS += [(64, 10, 100), (8, 100, 100), (4, 30, 300)]


@pytest.fixture(autouse=True)
def _one_thread():
    torch.set_num_threads(1)
    torch.manual_seed(0)


def least_times(*works, repeats=7):
    return [seconds for seconds, _ in in_turns(repeats, *works, clock=time.process_time)]


def step(loss, scores, *arguments):
    def work():
        scores.grad = None
        loss(scores, *arguments).backward()

    return work


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize(("batch", "length", "k"), CHAINS)
def test_chain_speed(batch, length, k, padded):
    """pytorch-crf gets its own layout, with time first, and decodes without gradients."""
    scores = torch.randn(batch, length, k, requires_grad=True)
    tags, lengths = torch.randint(k, (batch, length)), torch.full((batch,), length)
    if padded:
        lengths[1:] = torch.randint(length // 2, length + 1, (batch - 1,))
    mask = torch.arange(length) < lengths[:, None]
    peer, hinge, likelihood = CRF(k), ChainLayer(k, "hinge"), ChainLayer(k, "likelihood")
    for layer in hinge, likelihood:
        layer.load_state_dict(peer.state_dict())
    theirs = [own.detach().transpose(0, 1).contiguous() for own in (scores, tags, mask)]
    theirs[0].requires_grad_()
    works = [
        step(peer, *theirs),
        step(hinge, scores, tags, mask),
        step(likelihood, scores, tags, mask),
        partial(torch.inference_mode()(peer.decode), theirs[0], theirs[2]),
        partial(hinge.decode, scores, mask),
    ]
    repeats = 30 if scores.numel() < 1000 else 3  # so short a call is slow until it is warm
    loss, by_hinge, by_likelihood, decoding, ours = np.min(
        [[least_times(work, repeats=repeats)[0] for work in works] for _ in range(3)], axis=0
    )
    ratios = loss / by_hinge, loss / by_likelihood, decoding / ours
    print(
        f"\n{batch} x {length} x {k}, {padded=}: pytorch-crf {1e3 * loss:.1f} ms, decodes in "
        f"{1e3 * decoding:.1f}; hinge, likelihood, decoding: {np.round(ratios, 1)} times as fast"
    )
    assert ratios[0] >= 10 and min(ratios[1:]) >= 5


@pytest.mark.parametrize("projective", [False, True])
@pytest.mark.parametrize(("batch", "length"), [(1, 20), (32, 10), (32, 30), (8, 80)])
def test_tree_speed(batch, length, projective):
    """torch-struct is timed on its partition function alone, and has no decoder for all trees."""
    warnings.simplefilter("ignore")
    scores = torch.randn(batch, length, length + 1, requires_grad=True)
    hinge, likelihood = (TreeLayer(loss, projective=projective) for loss in ("hinge", "likelihood"))
    heads = hinge.decode(torch.randn_like(scores))
    theirs = torch.randn(batch, length, length, requires_grad=True)
    kind = torch_struct.DependencyCRF if projective else torch_struct.NonProjectiveDependencyCRF
    peer = partial(kind, multiroot=False)
    loss, *ours = least_times(
        step(lambda own: peer(own).partition.sum(), theirs),
        step(hinge, scores, heads),
        step(likelihood, scores, heads),
        repeats=4,
    )
    ratios = [loss / own for own in ours]
    if projective:
        times = least_times(lambda: peer(theirs).argmax, lambda: hinge.decode(scores), repeats=3)
        ratios.append(times[0] / times[1])
    print(f"\n{batch} x {length}, {projective=}: {1e3 * loss:.1f} ms; {np.round(ratios, 1)}")
    assert ratios[1] > (2 if projective else 0.8)


_FIRST_CALL = """
import time, torch
from latent_svm.nn import ChainLayer
began = time.process_time()
ChainLayer(3, "{}")(torch.zeros(1, 2, 3), torch.zeros(1, 2, dtype=int)).backward()
print(time.process_time() - began)
"""


@pytest.mark.parametrize("loss", ["hinge", "likelihood"])
def test_first_call(loss, tmp_path):
    command = [sys.executable, "-c", _FIRST_CALL.format(loss)]
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    cold, warm = (float(subprocess.check_output(command, env=env)) for _ in range(2))
    print(f"\n{loss}: the first call takes {cold:.1f} s, and {warm:.1f} s in a later process")
    assert warm < cold < 10


def attributes(word):
    return word.lower(), f"-{word[-3:]}", f"{word[0].isupper()} {word.isupper()} {word.isalpha()}"


def dev_f1(make_layer, train, dev, seed):
    """Train a convolution over embeddings of each word, its ending and its case."""
    names = sorted({tag for sentence in train for tag in sentence.tags})
    counts = Counter(own for s in train for word in s.words for own in attributes(word))
    number = {own: k + 2 for k, own in enumerate(own for own in counts if counts[own] > 1)}

    def batches(sentences):
        for at in range(0, len(sentences), 32):
            chosen = sentences[at : at + 32]
            codes = [[[number.get(a, 1) for a in attributes(w)] for w in s.words] for s in chosen]
            tags = [[names.index(tag) for tag in s.tags] for s in chosen]
            yield [pad_sequence([*map(torch.tensor, own)], True) for own in (codes, tags)]

    torch.manual_seed(seed)
    embedding = torch.nn.Embedding(len(number) + 2, 16, padding_idx=0)
    window, top = torch.nn.Conv1d(48, 64, 3, padding=1), torch.nn.Linear(64, len(names))
    layer = make_layer(len(names))
    optimiser = torch.optim.Adam(torch.nn.ModuleList([embedding, window, top, layer]).parameters())

    def scores(codes, dropout):
        vectors = embedding(codes).flatten(2) * dropout(torch.ones(len(codes), 1, 48))
        return top(window(vectors.mT).mT.relu())

    train_batches, rng = list(batches(train)), np.random.default_rng(seed)
    for epoch in range(10):
        optimiser.param_groups[0]["lr"] = 0.02 * (1 - epoch / 10)
        for k in rng.permutation(len(train_batches)):
            codes, tags = train_batches[k]
            own = scores(codes, torch.nn.Dropout(0.2)), tags, codes[..., 0] > 0
            optimiser.zero_grad()
            (-layer(*own, "mean") if isinstance(layer, CRF) else layer(*own)).backward()
            optimiser.step()
    predicted = []
    for codes, _ in batches(dev):
        found = layer.decode(scores(codes, torch.nn.Identity()), codes[..., 0] > 0)
        found = found if isinstance(found, list) else found.tolist()
        predicted += [[names[tag] for tag in row if tag >= 0] for row in found]
    return 100 * f1_score([list(s.tags) for s in dev], predicted)


def test_f1_on_a_small_network(data):
    folder = Path(data, "structured/conll2002")
    train, dev = read_tagged(folder / "esp.train.gz")[:1500], read_tagged(folder / "esp.testa.gz")
    train, dev = (sorted(part, key=lambda s: len(s.words)) for part in (train, dev))
    layers = {
        "pytorch-crf": partial(CRF, batch_first=True),
        "likelihood": partial(ChainLayer, loss="likelihood"),
        "hinge": partial(ChainLayer, loss="hinge"),
    }
    means = {}
    for name, make_layer in layers.items():
        began = time.process_time()
        found = [dev_f1(make_layer, train, dev, seed) for seed in range(5)]
        means[name], seconds = np.mean(found), (time.process_time() - began) / 5
        print(f"\n{name}: {means[name]:.1f} {np.round(found, 1)}, {seconds:.1f} s a run")
    assert min(means.values()) > means["pytorch-crf"] - 1.5
