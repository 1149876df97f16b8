"""The torch layers, against enumeration, pytorch-crf and torch-struct."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import torch_struct
from scipy.special import logsumexp
from torch.autograd import gradcheck
from torch.func import functional_call
from torchcrf import CRF

from latent_svm import Chain, Graph, LatentChain, MultiLabel, Tree
from latent_svm.nn import ChainLayer, PartsLayer, TreeLayer
from tests.latent_svm.layers_on_a_device import everything
from tests.latent_svm.test_decoders import KINDS, MASK, all_paths, all_trees

both = pytest.mark.parametrize("loss", ["hinge", "likelihood"])
partly = pytest.mark.parametrize("partly", [False, True])
COST = {"hinge": 2.5, "likelihood": 1}


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def randomised(layer):
    for parameter in layer.double().parameters():
        torch.nn.init.normal_(parameter)
    return layer


def normal(*shape):
    return torch.randn(*shape, dtype=torch.float64)


def enumerated(loss, outputs, totals, truth):
    mistakes = ((outputs != truth) & (truth >= 0)).sum(1)
    if loss == "hinge":
        return (totals + COST[loss] * mistakes).max() - totals[mistakes == 0].max()
    return logsumexp(totals) - logsumexp(totals[mistakes == 0])


def assert_has_its_gradient(layer, scores, *rest):
    names = [name for name, _ in layer.named_parameters()]

    def loss(scores, *weights):
        return functional_call(layer, dict(zip(names, weights, strict=True)), (scores, *rest))

    assert gradcheck(loss, (scores.requires_grad_(), *layer.parameters()))


@both
@partly
def test_a_chain_has_the_loss_of_enumeration_and_its_gradient(loss, partly):
    layer = randomised(ChainLayer(["O", "B-X", "I-X"], loss, "none", cost=COST[loss]))
    scores, mask = normal(6, 5, 3), torch.tensor(MASK)
    scores[:, 2, 0], scores[~mask] = -torch.inf, torch.nan
    tags = layer.decode(3 * normal(6, 5, 3) + scores, mask)
    if partly:
        tags[:, 2] = -100
    start, end, moves = (own.detach().numpy().copy() for own in layer.parameters())
    start[2] = moves[0, 2] = -np.inf
    expected = [
        enumerated(loss, *all_paths(own[kept], moves, start, end), truth[kept])
        for own, truth, kept in zip(scores.numpy(), tags.numpy(), MASK, strict=True)
    ]
    np.testing.assert_allclose(layer(scores, tags, mask).detach(), expected, atol=1e-10)
    assert_has_its_gradient(layer, scores, tags, mask)


@both
@partly
@pytest.mark.parametrize("kind", KINDS)
def test_a_tree_has_the_loss_of_enumeration_and_its_gradient(loss, partly, kind):
    layer = TreeLayer(loss, "none", cost=COST[loss], **kind)
    mask, scores = torch.tensor(MASK), normal(6, 5, 6)
    scores[:, 0, 3], scores[~mask] = -torch.inf, torch.nan
    heads = layer.decode(3 * normal(6, 5, 6) + scores, mask)
    if partly:
        heads[:, 1:3] = -100
    expected = [
        enumerated(loss, *all_trees(own, kept, **kind), truth[kept])
        for own, truth, kept in zip(scores.numpy(), heads.numpy(), MASK, strict=True)
    ]
    np.testing.assert_allclose(layer(scores, heads, mask), expected, atol=1e-10)
    assert_has_its_gradient(layer, scores, heads, mask)


@pytest.mark.parametrize("reduction", ["none", "sum", "mean", "token_mean"])
def test_the_weights_of_pytorch_crf_give_its_loss_gradients_and_tags(reduction):
    peer = randomised(CRF(11, batch_first=True))
    layer = ChainLayer(11, "likelihood", reduction).double()
    layer.load_state_dict(peer.state_dict())
    scores, tags = normal(4, 30, 11).requires_grad_(), torch.randint(11, (4, 30))
    mask = torch.arange(30) < torch.tensor([[30], [1], [7], [29]])
    ours, theirs = layer(scores, tags, mask), -peer(scores, tags, mask, reduction)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        torch.autograd.grad(ours.square().sum(), [scores, *layer.parameters()]),
        torch.autograd.grad(theirs.square().sum(), [scores, *peer.parameters()]),
    )
    found = [row[row >= 0].tolist() for row in layer.decode(scores, mask)]
    assert found == peer.decode(scores, mask)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", KINDS)
def test_trees_have_the_probabilities_of_torch_struct(kind):
    scores, words = (normal(3, 12, 13) + 3).requires_grad_(), torch.arange(12)

    def their_form(own):
        square = own[:, :, 1:].mT.clone()
        square[:, words, words] = own[:, :, 0]
        return square

    projective, other = torch_struct.DependencyCRF, torch_struct.NonProjectiveDependencyCRF
    peer = projective if kind["projective"] else other
    theirs = peer(their_form(scores), multiroot=not kind["single_root"]).marginals
    ours = their_form(TreeLayer(**kind).probabilities(scores))
    torch.testing.assert_close(ours, theirs.double(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("low", [-1e12, -1e20, torch.finfo(torch.float32).min])
def test_a_very_low_score_forbids_an_arc_as_minus_infinity_does(low):
    layer, scores = TreeLayer(reduction="none"), 1000 * normal(40, 5, 6)
    scores[range(40), torch.randint(5, (40,)), 1:] = -torch.inf  # one word must be the top
    heads, masked = layer.decode(scores + 1000 * normal(40, 5, 6)), scores.clamp(min=low)
    torch.testing.assert_close(layer(masked, heads), layer(scores, heads))
    torch.testing.assert_close(layer.probabilities(masked), layer.probabilities(scores))


def test_an_arc_with_a_very_low_score_counts_if_every_tree_needs_it():
    scores = torch.tensor([[[0.0, 0.0, -1e9], [0.0, -1e9, 0.0]]], dtype=torch.float64)
    assert TreeLayer()(scores, [[0, 1]]).item() == pytest.approx(np.log(2), abs=1e-5)


@pytest.mark.parametrize(("reduction", "by"), [("sum", 1), ("mean", 3), ("token_mean", 12)])
def test_sample_weights_scale_the_losses(reduction, by):
    scores, tags = normal(3, 4, 2).requires_grad_(), torch.randint(2, (3, 4))
    weights, each = [0.0, 2.0, 0.5], ChainLayer(2, reduction="none")(scores, tags)
    layer = ChainLayer(2, reduction=reduction)
    for given in weights, np.array(weights), torch.tensor(weights):
        torch.testing.assert_close(
            layer(scores, tags, None, given), (2 * each[1] + each[2] / 2) / by
        )
    learned = (1 + normal(3).abs()).requires_grad_()
    assert gradcheck(lambda own, by_sample: layer(own, tags, None, by_sample), (scores, learned))


@both
@pytest.mark.parametrize("shape", [(0, 3), (2, 0), (2, 3)])
def test_a_batch_with_nothing_in_it_has_no_loss(loss, shape):
    for layer in ChainLayer(shape[1] + 1, loss, "token_mean"), TreeLayer(loss):
        scores = torch.randn(*shape, shape[1] + 1, requires_grad=True)
        nothing = torch.zeros(shape, dtype=int)
        value = layer(scores, nothing, nothing)
        value.backward()
        assert value == 0 and not scores.grad.any()
        assert layer.decode(scores, nothing).tolist() == (nothing - 100).tolist()
        assert layer.n_best(scores, nothing, n=2)[0].shape == (shape[0], 2, shape[1])
        assert layer.probabilities(scores, nothing).shape == scores.shape


@both
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_short_floats_and_autocast_keep_the_loss_in_32_bits(loss, dtype):
    network, layer, tags = torch.nn.Linear(5, 3), ChainLayer(3, loss), torch.randint(3, (2, 40))
    with torch.autocast("cpu", dtype):
        scores = network(torch.randn(40, 2, 5)).transpose(0, 1)
        value = layer(scores, tags)
    assert scores.dtype == dtype and value.dtype == torch.float32
    assert value == layer(scores.float().contiguous(), tags) == layer.to(dtype)(scores, tags)
    layer(scores, tags).backward()
    assert network.weight.grad.any() and layer.transitions.grad.dtype == dtype


def test_the_inputs_stay_as_they_were_and_the_gradient_can_be_taken_twice():
    layer, scores, tags = randomised(ChainLayer(3)), normal(2, 4, 3), torch.randint(3, (2, 4))
    before = copy.deepcopy((scores, tags, layer.state_dict()))
    value = layer(scores, tags)
    first, second = (torch.autograd.grad(value, layer.transitions, None, True) for _ in range(2))
    torch.testing.assert_close((first, before), (second, (scores, tags, layer.state_dict())))
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(value, layer.transitions, create_graph=True)


def test_a_compiled_network_may_hold_a_layer():
    layer, scores, tags = ChainLayer(3), normal(2, 4, 3), torch.randint(3, (2, 4))
    compiled = torch.compile(lambda own: layer(own.tanh(), tags) * 2, backend="eager")
    torch.testing.assert_close(compiled(scores), layer(scores.tanh(), tags) * 2)


def test_a_pretend_device_agrees_with_the_cpu_and_is_waited_for_twice():
    command = [sys.executable, "-m", "tests.latent_svm.layers_on_a_device"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [2, 2, 2, 2]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
def test_a_gpu_agrees_with_the_cpu(dtype):
    torch.testing.assert_close(everything("cuda", dtype)[0], everything("cpu", dtype)[0])


ZEROS, TAGS = torch.zeros(1, 3, 3), torch.tensor([[0, 1, 2]])


@both
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((ZEROS[0], TAGS), r"shape \(batch, length, tags\)"),
        ((ZEROS[..., :2], TAGS), r"shape \(batch, length, 3\)"),
        ((ZEROS.long(), TAGS), "tensor of floats"),
        ((ZEROS / 0, TAGS), r"scores\[0, 0\] holds NaN"),
        ((1 / ZEROS, TAGS), r"\+inf"),
        ((ZEROS.double() + 1e308, TAGS), "too large"),
        ((ZEROS, TAGS.T), r"tags must have the shape \(1, 3\)"),
        ((ZEROS, TAGS.float()), "whole numbers"),
        ((ZEROS, TAGS + 1), r"tags\[0, 2\] is 3"),
        ((ZEROS, TAGS - 1), r"tags\[0, 0\] is -1"),
        ((ZEROS, TAGS, TAGS), "only True and False"),
        ((ZEROS, TAGS, TAGS[0]), "mask must have the shape"),
        ((ZEROS, TAGS, None, [1, 2]), "sample_weight must have the shape"),
        ((ZEROS, TAGS, None, [-1]), "not negative"),
        ((ZEROS, TAGS, [[1, 0, 1]]), r"tags\[0, 2\] is impossible: I-X after O"),
        ((ZEROS, [[2, -100, 0]]), "I-X at the start"),
        ((ZEROS.log(), TAGS), "scores -inf"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_chain_names_bad_input(loss, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ChainLayer(["O", "B-X", "I-X"], loss)(*arguments)


@pytest.mark.parametrize(
    "settings",
    [
        {"tags": 0},
        {"tags": "BIO"},
        {"tags": {"O", "B"}},
        {"tags": ["O", "O"]},
        {"tags": 2, "loss": "nll"},
        {"tags": 2, "cost": 3},
        {"tags": 2, "loss": "hinge", "cost": -1},
        {"tags": 2, "reduction": "avg"},
        {"tags": 2, "allowed": [[0, 1], [1, 1]]},
        {"tags": ["O", "S-X"], "scheme": "BIO"},
    ],
)
def test_a_chain_names_a_bad_setting(settings):
    with pytest.raises(ValueError, match=list(settings)[-1]):
        ChainLayer(**settings)


def test_allowed_transitions_bind_the_decoder():
    layer = ChainLayer(2, allowed=~torch.eye(2, dtype=bool))
    assert layer.decode(torch.tensor([[[1.0, 0.0]] * 3])).tolist() == [[0, 1, 0]]
    torch.nn.init.constant_(layer.end_transitions, torch.nan)
    with pytest.raises(ValueError, match="transitions hold NaN"):
        layer.decode(torch.zeros(1, 1, 2))


@both
@pytest.mark.parametrize(
    ("heads", "mask", "message"),
    [
        ([0, 3, 2], None, "cycle"),
        ([0, 2, -100], None, "cycle"),
        ([0, 0, 2], None, "single_root=False"),
        ([3, 0, 2], None, "projective=False"),
        ([0, 1, 1], None, "scores -inf"),
        ([0, 1, 4], None, r"heads\[0, 2\] is 4"),
        ([0, 1, 2], [[1, 0, 1]], "outside the mask"),
    ],
)
def test_a_tree_names_an_impossible_truth(loss, heads, mask, message):
    scores = torch.zeros(1, 3, 4)
    scores[0, 2, 1] = -torch.inf
    with pytest.raises(ValueError, match=message):
        TreeLayer(loss, projective=True)(scores, [heads], mask)


def test_a_tree_names_bad_scores():
    with pytest.raises(ValueError, match="drop that row"):
        TreeLayer().decode(ZEROS)
    with pytest.raises(ValueError, match=r"scores\[0, 0, 0\] is NaN"):
        TreeLayer().decode(torch.full((1, 2, 3), torch.nan))


@both
def test_the_parts_of_a_chain_give_the_chain_layer(loss):
    X, y = [np.ones((4, 1)), np.ones((2, 1))], [[0, 1, -100, 2], [2, 2]]
    parts = randomised(PartsLayer(Chain(), X, y, loss, "none"))
    chain = ChainLayer(3, loss, "none").double()
    chain.transitions.data = parts.weights[0].data.reshape(3, 3)
    scores, mask = normal(2, 4, 3), torch.tensor([[1, 1, 1, 1], [1, 1, 0, 0]]) > 0
    scores[0, 2, 0], scores[1, 0, 1] = -torch.inf, torch.finfo(torch.float32).min
    rows, tags = scores[mask], [y[0], [2, 2, 0, 0]]
    torch.testing.assert_close(parts(rows, X, y), chain(scores, tags, mask))
    torch.testing.assert_close(
        parts.probabilities(rows, X), chain.probabilities(scores, mask)[mask]
    )
    assert (
        np.concatenate(parts.decode(rows, X)).tolist() == chain.decode(scores, mask)[mask].tolist()
    )
    assert_has_its_gradient(parts, rows.clamp(min=-1e9), X, y)
    rows[5, 2] = -torch.inf
    with pytest.raises(ValueError, match=r"y\[1\] is impossible"):
        parts(rows, X, y)
    with pytest.raises(ValueError, match=r"must have the shape \(6, 3\)"):
        parts(rows[1:], X, y)


ARCS = np.array([[0, 1], [0, 2], [1, 2], [2, 1]])
TRIANGLE = (np.ones((3, 1)), np.array([[0, 1], [1, 2], [0, 2]]))


@pytest.mark.parametrize(
    ("model", "X", "y", "rows"),
    [
        (LatentChain(n_states=2), [np.ones((3, 1))] * 2, [[0, 1, 1], [1, 0, 0]], 6),
        (MultiLabel(), np.ones((2, 1)), np.array([[0, 1, 1], [1, 0, 1]]), 2),
        (Graph(), [TRIANGLE] * 2, [[0, 1, 2], [2, 2, 0]], 6),
        (Tree(), [(3, ARCS, np.ones((4, 1)))] * 2, [[0, 1], [2, 0]], 8),
    ],
)
def test_other_structures_have_their_gradient_and_learn(model, X, y, rows):
    layer = randomised(PartsLayer(model, X, y))
    scores = normal(rows, *layer.widths)
    assert layer(scores, X, y) > 0
    assert_has_its_gradient(layer, scores, X, y)
    optimiser = torch.optim.SGD([scores, *layer.parameters()], 0.5)
    for _ in range(40):
        optimiser.zero_grad()
        layer(scores, X, y).backward()
        optimiser.step()
    np.testing.assert_array_equal(layer.decode(scores, X), y)
    assert layer(scores, X, y) < 1e-12


def test_the_likelihood_needs_marginals():
    with pytest.raises(ValueError, match="Tree has no marginals"):
        PartsLayer(Tree(), [(3, ARCS, np.ones((4, 1)))], [[0, 1]], "likelihood")
