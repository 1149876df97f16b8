"""On a host that has only torch and numpy, use `make gpu-check` instead."""

import numpy as np
import pytest
import torch

from curricula import curriculum, train
from tests.neural import toys
from tests.neural.on_a_device import a_stack, everything

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
every = pytest.mark.parametrize("kind", toys.EVERY)


@every
def test_loss_and_gradients_agree_with_the_cpu(kind):
    cpu, gpu = (
        toys.loss_and_gradients(toys.learner(kind, 40, d), range(8)) for d in ("cpu", "cuda")
    )
    torch.testing.assert_close(gpu, cpu, rtol=1e-4, atol=1e-4)


@every
def test_it_trains_on_the_gpu_and_loads_on_the_cpu(kind, tmp_path):
    gpu, cpu = (toys.learner(kind, 400, d, 12, folder=tmp_path) for d in ("cuda", "cpu"))
    plan = curriculum("ensemble+iw+ee", steps=3)
    assert train(gpu, plan).steps[-1].metrics["dev"]["accuracy"] > 0.75
    train(cpu, plan)  # finds the finished checkpoint
    np.testing.assert_array_equal(cpu.parameters(), gpu.parameters())
    assert (cpu.credits("dev") == gpu.credits("dev")).mean() > 0.99


@every
def test_all_that_runs_on_the_pretend_device_agrees_with_the_cpu(kind, tmp_path):
    cpu, gpu = (everything(kind, device, tmp_path / device) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu, cpu, atol=1e-5)
    np.testing.assert_allclose(a_stack(kind, "cuda"), a_stack(kind, "cpu"), atol=1e-5)
