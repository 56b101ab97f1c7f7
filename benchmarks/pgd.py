"""PGD-40 beside torchattacks, Foolbox and ART, each at its best batch size."""

import foolbox
import numpy as np
import torch
import torchattacks
from art.attacks.evasion import ProjectedGradientDescentPyTorch
from art.estimators.classification import PyTorchClassifier

from benchmarks import harness, reference
from trigamma.adversarial.craft import craft
from trigamma.adversarial.methods.pgd import PGD

STEPS = 40
RELATIVE_STEP = 0.25
BATCHES = (16, 32, 64, 128, 256, 1024)
# Checkpoint, levels of budget, and how many test images to take the correct ones from.
CASES = [
    ("resnet20-12fca82f.th", 8, 128),
    ("resnet20-12fca82f.th", 1, 128),
    ("cifar_cnn_a_adv.model", 2, 1000),
]


def in_batches(attack, x, y, batch):
    return torch.cat([attack(*part) for part in zip(x.split(batch), y.split(batch), strict=True)])


def run_torchattacks(model, x, y, epsilon, steps, batch):
    attack = torchattacks.PGD(model, epsilon, RELATIVE_STEP * epsilon, steps)
    return in_batches(attack, x, y, batch)


def run_foolbox(model, x, y, epsilon, steps, batch):
    wrapped = foolbox.PyTorchModel(model, bounds=(0, 1), device="cpu")
    attack = foolbox.attacks.LinfPGD(rel_stepsize=RELATIVE_STEP, steps=steps)
    return in_batches(lambda x, y: attack(wrapped, x, y, epsilons=epsilon)[1], x, y, batch)


def run_art(model, x, y, epsilon, steps, batch):
    loss = torch.nn.CrossEntropyLoss()
    wrapped = PyTorchClassifier(model, loss, x.shape[1:], 10, clip_values=(0, 1), device_type="cpu")
    attack = ProjectedGradientDescentPyTorch(
        wrapped,
        eps=epsilon,
        eps_step=RELATIVE_STEP * epsilon,
        max_iter=steps,
        num_random_init=1,
        batch_size=batch,
        verbose=False,
    )
    return attack.generate(x.numpy(), y.numpy())


PEERS = {"torchattacks": run_torchattacks, "Foolbox": run_foolbox, "ART": run_art}


def time_peer(peer, model, seeds, epsilon):
    """Seconds, batch size and images left robust. Short runs choose the batch size."""
    plain, (x, y) = harness.Plain(model), harness.as_floats(seeds)

    def run(steps, batch, repeats):
        torch.manual_seed(0)
        np.random.seed(0)
        return harness.timed(lambda: peer(plain, x, y, epsilon, steps, batch), repeats)

    sizes = sorted({min(batch, len(x)) for batch in BATCHES})
    batch = min(sizes, key=lambda size: run(3, size, 2)[0])
    seconds, images = run(STEPS, batch, 2)
    return seconds, batch, int((model.predict(harness.saved(images)) == seeds.labels).sum())


def compare(folder, checkpoint, levels, count):
    model = reference.load_model(folder, checkpoint)
    seeds = reference.correct(model, reference.load_data(folder, "cifar10_test")[:count])
    attack = PGD(method="pgd", epsilon=levels / 255, steps=STEPS, relative_step=RELATIVE_STEP)
    seconds, pairs = harness.timed(lambda: craft(model, seeds, attack), 2)
    peers = {name: time_peer(peer, model, seeds, levels / 255) for name, peer in PEERS.items()}
    return {
        "Case": f"{checkpoint}, {levels}/255, {len(seeds)} images",
        **{name: f"{s:.2f} s, {left} robust (batch {b})" for name, (s, b, left) in peers.items()},
        "trigamma": f"{seconds:.2f} s, {pairs.resisted.sum()} robust",
        "Speed-up": min(s for s, _, _ in peers.values()) / seconds,
    }


def main():
    options = harness.options(__doc__).parse_args()
    harness.begin(options.threads)
    rows = [compare(options.reference, *case) for case in CASES]
    harness.show(rows)
    print(f"Geometric mean: {harness.geometric_mean(row['Speed-up'] for row in rows):.1f}×")


if __name__ == "__main__":
    main()
