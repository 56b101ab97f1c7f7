"""Each attack that a peer has, through `trigamma.attack`, beside the fastest peer with that method.

Both sides have the same budget and the same most steps. An image counts as fooled only if, once
saved, it is misclassified and within the budget.
"""

import foolbox
import numpy as np
import torch
import torchattacks
from art.attacks import evasion
from art.estimators.classification import PyTorchClassifier
from pyautoattack.autopgd_base import APGDAttack

import trigamma
from benchmarks import example, harness, reference
from trigamma.adversarial.budget import SLACK, default_epsilon
from trigamma.config.model import ModelSource
from trigamma.data.distances import norms
from trigamma.models.load import load_classifier
from trigamma.training.recipe import Recipe
from trigamma.training.trainer import train

attacks = foolbox.attacks
STEPS, QUERIES = 10, 100


def with_foolbox(attack):
    def run(model, x, y, epsilon):
        return attack(foolbox.PyTorchModel(model, (0, 1), "cpu"), x, y, epsilons=epsilon)[1]

    return run


def with_torchattacks(kind, **settings):
    def run(model, x, y, epsilon):
        given = {
            key: value(epsilon) if callable(value) else value for key, value in settings.items()
        }
        return kind(model, **given)(x, y)

    return run


def with_art(kind, **settings):
    def run(model, x, y, epsilon):
        shape, classes = x.shape[1:], model(x[:1]).shape[1]
        loss = torch.nn.CrossEntropyLoss()
        wrapped = PyTorchClassifier(
            model, loss, shape, classes, clip_values=(0, 1), device_type="cpu"
        )
        given = {
            key: value(epsilon) if callable(value) else value for key, value in settings.items()
        }
        return torch.tensor(
            kind(wrapped, batch_size=len(x), **given).generate(x.numpy(), y.numpy())
        )

    return run


def with_autoattack(model, x, y, epsilon):
    return APGDAttack(model, n_iter=STEPS, eps=epsilon, seed=0, device="cpu").perturb(x, y)


def whole(epsilon):
    return epsilon


def share(divisor):
    return lambda epsilon: epsilon / divisor


# Method: its norm, our settings, and its peers.
METHODS = {
    "uniform": (
        "linf",
        {"draws": STEPS},
        {"Foolbox": with_foolbox(attacks.LinfRepeatedAdditiveUniformNoiseAttack(repeats=STEPS))},
    ),
    "fgsm": (
        "linf",
        {},
        {
            "torchattacks": with_torchattacks(torchattacks.FGSM, eps=whole),
            "Foolbox": with_foolbox(attacks.FGSM()),
            "ART": with_art(evasion.FastGradientMethod, eps=whole),
        },
    ),
    "pgd": (
        "linf",
        {"steps": STEPS},
        {
            "torchattacks": with_torchattacks(
                torchattacks.PGD, eps=whole, alpha=share(4), steps=STEPS
            ),
            "Foolbox": with_foolbox(attacks.LinfPGD(rel_stepsize=0.25, steps=STEPS)),
        },
    ),
    "momentum": (
        "linf",
        {"steps": STEPS},
        {
            "torchattacks": with_torchattacks(
                torchattacks.MIFGSM, eps=whole, alpha=share(STEPS), steps=STEPS
            )
        },
    ),
    "apgd": (
        "linf",
        {"steps": STEPS},
        {
            "AutoAttack": with_autoattack,
            "torchattacks": with_torchattacks(torchattacks.APGD, eps=whole, steps=STEPS),
        },
    ),
    "square": (
        "linf",
        {"queries": QUERIES},
        {
            "torchattacks": with_torchattacks(
                torchattacks.Square, eps=whole, n_queries=QUERIES, p_init=0.3
            )
        },
    ),
    "deepfool": (
        "l2",
        {"steps": STEPS},
        {"Foolbox": with_foolbox(attacks.L2DeepFoolAttack(steps=STEPS))},
    ),
    "ddn": (
        "l2",
        {"steps": 3 * STEPS},
        {"Foolbox": with_foolbox(attacks.DDNAttack(steps=3 * STEPS))},
    ),
}


def small_cnn(_folder):
    model, data = example.untrained(0), example.split("train")
    return train(model, data, Recipe(epochs=2), np.random.default_rng(0))[0], example.split("test")


def resnet20(folder):
    data = reference.load_data(folder, "cifar10_test")
    return reference.load_model(folder, "resnet20-12fca82f.th"), data[1000:]


def published(architecture):
    def load(folder):
        model = load_classifier(ModelSource(architecture=architecture), torch.device("cpu"))
        return model, reference.load_data(folder, "imagenet_photos")

    return load


# Model: how to get it, few and many images, and the batch that peers get.
MODELS = {
    "cnn": (small_cnn, (32, 512), 128),
    "resnet20": (resnet20, (8, 64), 32),
    "resnet18": (published("timm:resnet18.a1_in1k"), (4, 32), 8),
    "vit": (published("hf:google/vit-base-patch16-224"), (2, 8), 4),
}


def compare(method, model, seeds, batch):
    norm, settings, peers = METHODS[method]
    epsilon, (x, y) = default_epsilon(norm, seeds.shape), harness.as_floats(seeds)

    def fooled(images):
        within = norms(seeds.pixels, images)[norm] <= epsilon + SLACK
        return int((within & (model.predict(images) != seeds.labels)).sum())

    def run(peer):
        # Finding the correct images, and judging the saved ones, is part of the work on both sides.
        model.predict(seeds.pixels)
        parts = zip(x.split(batch), y.split(batch), strict=True)
        images = torch.cat([peer(harness.Plain(model), *part, epsilon) for part in parts])
        return fooled(harness.saved(images))

    statistics = {"mean": model.mean.flatten().tolist(), "std": model.std.flatten().tolist()}
    given = statistics | settings | {"norm": norm}
    seconds, result = harness.timed(lambda: trigamma.attack(model.network, x, y, method, **given))
    timings = {name: harness.timed(lambda peer=peer: run(peer)) for name, peer in peers.items()}
    fastest = min(timings, key=lambda name: timings[name][0])
    return {
        "Method": method,
        "Fastest peer": fastest,
        "Seconds": f"{timings[fastest][0]:.2f} / {seconds:.2f}",
        "Fooled": f"{timings[fastest][1]} / {(~result.robust).sum()}",
        "Speed-up": timings[fastest][0] / seconds,
    }


def main():
    parser = harness.options(__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--sizes", nargs="+", choices=["few", "many"], default=["few", "many"])
    options = parser.parse_args()
    harness.begin(options.threads)
    ratios = []
    for name in options.models:
        load, counts, batch = MODELS[name]
        model, data = load(options.reference)
        # Imports and kernel set-up that happen once must not be charged to whoever runs first.
        compare("fgsm", model, reference.correct(model, data[:3]), batch)
        for count in (counts[size == "many"] for size in options.sizes):
            seeds = reference.correct(model, data[: 2 * count])[:count]
            rows = [compare(method, model, seeds, batch) for method in options.methods]
            print(f"{name}, {len(seeds)} images. Each pair is the peer's, then trigamma's.\n")
            harness.show(rows)
            ratios += [row["Speed-up"] for row in rows]
    print(f"Geometric mean: {harness.geometric_mean(ratios):.1f}×, at worst {min(ratios):.2f}×")


if __name__ == "__main__":
    main()
