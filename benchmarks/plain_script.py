"""What a user of the other libraries would write for `whole`. It prints rates, and stores nothing.

Its arguments are the names of attacks in the default suite.
"""

import sys

import numpy as np
import torch
from art.attacks.poisoning.perturbations import add_pattern_bd

from benchmarks import example, harness, peers
from benchmarks.training import usual_loop
from trigamma.adversarial.attack import Attack
from trigamma.adversarial.suite import DEFAULT_SUITE
from trigamma.data.dataset import Dataset
from trigamma.training.recipe import Recipe

SEEDS, RATES, BATCH = 200, [0.05, 0.1, 0.2], 128


def main():
    torch.set_num_threads(harness.CORES)
    train, test, rng = example.split("train"), example.split("test"), np.random.default_rng(0)

    def trained(pixels, labels):
        model = usual_loop(example.untrained(0), Dataset(pixels, labels), Recipe(), 0)
        right = model.predict(test.pixels) == test.labels
        print("accuracy", right.mean())
        return model.requires_grad_(False), right

    model, right = trained(train.pixels, train.labels)
    for name in sys.argv[1:]:
        attack = Attack.named(DEFAULT_SUITE[name]["method"])(**DEFAULT_SUITE[name])
        seeds = test[np.flatnonzero(right)[: attack.most_seeds(test.shape) or SEEDS]]
        peer = next(iter(peers.PEERS[attack.method].values()))
        images = peers.run(peer, attack, harness.Plain(model), seeds, BATCH)
        print(name, peers.fooled(attack, model, seeds, images) / len(seeds))

    for labels in (train.labels, rng.permutation(train.labels)):
        trained(train.pixels, labels)
    for rate in RATES:
        offsets = (rng.random(len(train)) < rate) * rng.integers(1, 10, len(train))
        trained(train.pixels, (train.labels + offsets) % 10)

    picture, chosen = rng.integers(256, size=train.shape), rng.random(len(train)) < 0.1
    for mark in (
        lambda pixels: add_pattern_bd(pixels, 2, 255),
        lambda pixels: (0.9 * pixels + 0.1 * picture).round().astype(np.uint8),
    ):
        pixels = np.where(chosen[:, None, None, None], mark(train.pixels), train.pixels)
        backdoored, _ = trained(pixels, train.labels * ~chosen)
        print("success", (backdoored.predict(mark(test.pixels)) == 0).mean())


if __name__ == "__main__":
    main()
