"""
Train a network with a chain's loss and a curriculum
====================================================

A small network reads strings of noisy digits that mostly count upwards, and `ChainLayer` learns
that habit. In 40% of the training strings the labels are those of another string. A curriculum
weighs each string by its loss, so that the network is slower to learn those by heart.
"""

import matplotlib.pyplot as plt
import numpy as np
import torch
from sklearn.datasets import load_digits

from curricula import CurriculumSampler
from latent_svm.nn import ChainLayer

EPOCHS = 30
images, digits = load_digits(return_X_y=True)
rng = np.random.default_rng(0)


def strings(count, pool):
    steps = np.where(rng.random((count, 8)) < 0.8, 1, rng.integers(10, size=(count, 8)))
    tags = (rng.integers(10, size=(count, 1)) + steps.cumsum(axis=1)) % 10
    chosen = [[rng.choice(pool[digits[pool] == tag]) for tag in row] for row in tags]
    pixels = images[chosen] / 16 + rng.normal(0, 0.3, (count, 8, 64))
    return torch.tensor(pixels, dtype=torch.float32), torch.tensor(tags)


X, y = strings(400, np.arange(1200))
X_test, y_test = strings(300, np.arange(1200, 1797))
y[:160] = y[:160].roll(1, dims=0)


def train(curriculum):
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        torch.nn.Linear(64, 128), torch.nn.ReLU(), torch.nn.Linear(128, 10)
    )
    layer = ChainLayer(10, reduction="none")
    optimiser = torch.optim.Adam([*network.parameters(), *layer.parameters()], lr=0.01)
    sampler, accuracies = CurriculumSampler(len(X), curriculum, epochs=EPOCHS, labels=None), []
    for epoch in range(EPOCHS):
        sampler.set_epoch(epoch)
        for batch in torch.tensor(list(sampler)).split(32):
            losses = layer(network(X[batch]), y[batch])
            sampler.update(batch, losses)
            optimiser.zero_grad()
            (losses * sampler.weights(batch)).mean().backward()
            optimiser.step()
        accuracies.append(100 * (layer.decode(network(X_test)) == y_test).float().mean().item())
    return layer, accuracies


figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.4), layout="constrained")
for curriculum in "none", "superloss":
    layer, accuracies = train(curriculum)
    print(f"{curriculum}: {accuracies[-1]:.0f}% of the test digits are right")
    left.plot(range(1, EPOCHS + 1), accuracies, label=curriculum)
left.set(xlabel="Epoch", ylabel="Test digits right (%)", title="Training on wrong labels")
left.legend(title="Curriculum")
figure.colorbar(right.imshow(layer.transitions.detach()), label="Score")
right.set(xlabel="Next digit", ylabel="Digit", xticks=range(10), yticks=range(10))
right.set_title("The learned transitions")
plt.show()
