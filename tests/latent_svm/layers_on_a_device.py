"""All that the layers do, on any device. As a program, it does so on the pretend one."""

import json
from itertools import product

import numpy as np
import torch

from latent_svm import Chain
from latent_svm.nn import ChainLayer, PartsLayer, TreeLayer


def everything(device, dtype, counts=None):
    """Give every result, and the most waits for the device in a loss and its gradient."""
    torch.manual_seed(0)
    labels, mask = torch.tensor([[0, 1, 2], [2, 0, -100]]), torch.tensor([[1, 1, 1], [1, 1, 0]])
    X, y = [np.ones((3, 1))] * 2, [[0, 1, 2], [3, 0, 1]]
    results, waits, counts = [], [], {"waits": 0} if counts is None else counts
    for kind, loss in product([ChainLayer, TreeLayer, PartsLayer], ["hinge", "likelihood"]):
        scores = torch.randn(4, 3, 2).to(dtype).to(device).requires_grad_()
        if kind is PartsLayer:
            layer, given, truth, rest = kind(Chain(), X, y, loss), scores.flatten(1).T, (X, y), (X,)
        else:
            layer = kind(4, loss) if kind is ChainLayer else kind(loss)
            given, rest = scores.permute(2, 1, 0), (mask.to(device),)
            truth = (labels.to(device), *rest)
        layer.to(device)
        weights = torch.tensor([0.5, 2.0]).to(device)
        before = counts["waits"]
        value = layer(given, *truth, weights)
        gradients = torch.autograd.grad(value, [scores, *layer.parameters()])
        waits.append(counts["waits"] - before)
        found = [value, *gradients, layer.probabilities(given, *rest)]
        if kind is not PartsLayer:
            found += [layer.decode(given, *rest), *layer.n_best(given, *rest, n=2)]
        assert all(own.device == scores.device for own in found)
        results += [own.detach().cpu() for own in found]
    return results, max(waits)


if __name__ == "__main__":
    from tests.neural.pretend import DEVICE, Watch

    most = []
    for dtype in torch.float64, torch.float32, torch.float16, torch.bfloat16:
        with Watch() as watch, torch.autograd.set_multithreading_enabled(False):
            there, waited = everything(DEVICE, dtype, watch.counts)
        torch.testing.assert_close(there, everything("cpu", dtype)[0])
        most.append(waited)
    print(json.dumps(most))
