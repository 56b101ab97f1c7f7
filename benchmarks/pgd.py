"""PGD-40 beside torchattacks, Foolbox and ART, each at its best batch size."""

import numpy as np
import torch

from benchmarks import harness, peers, reference
from trigamma.adversarial.craft import craft
from trigamma.adversarial.methods.pgd import PGD

STEPS = 40
BATCHES = (16, 32, 64, 128, 256, 1024)
# Checkpoint, levels of budget, and how many test images to take the correct ones from.
CASES = [
    ("resnet20-12fca82f.th", 8, 128),
    ("resnet20-12fca82f.th", 1, 128),
    ("cifar_cnn_a_adv.model", 2, 1000),
]


def time_peer(peer, attack, model, seeds):
    """Seconds, batch size and images left robust. Short runs choose the batch size."""

    def run(steps, batch):
        torch.manual_seed(0)
        np.random.seed(0)
        settings, plain = attack.model_copy(update={"steps": steps}), harness.Plain(model)
        return harness.timed(lambda: peers.run(peer, settings, plain, seeds, batch), 2)

    sizes = sorted({min(batch, len(seeds)) for batch in BATCHES})
    batch = min(sizes, key=lambda size: run(3, size)[0])
    seconds, images = run(STEPS, batch)
    return seconds, batch, len(seeds) - peers.fooled(attack, model, seeds, images)


def compare(folder, checkpoint, levels, count):
    model = reference.load_model(folder, checkpoint)
    seeds = reference.correct(model, reference.load_data(folder, "cifar10_test")[:count])
    attack = PGD(method="pgd", epsilon=levels / 255, steps=STEPS)
    seconds, pairs = harness.timed(lambda: craft(model, seeds, attack), 2)
    timings = {n: time_peer(peer, attack, model, seeds) for n, peer in peers.PEERS["pgd"].items()}
    return {
        "Case": f"{checkpoint}, {levels}/255, {len(seeds)} images",
        **{name: f"{s:.2f} s, {left} robust (batch {b})" for name, (s, b, left) in timings.items()},
        "trigamma": f"{seconds:.2f} s, {pairs.resisted.sum()} robust",
        "Speed-up": min(s for s, _, _ in timings.values()) / seconds,
    }


def main():
    options = harness.options(__doc__).parse_args()
    harness.begin(options.threads)
    rows = [compare(options.reference, *case) for case in CASES]
    harness.show(rows)
    print(f"Geometric mean: {harness.geometric_mean(row['Speed-up'] for row in rows):.1f}×")


if __name__ == "__main__":
    main()
