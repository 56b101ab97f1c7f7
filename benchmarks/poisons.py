"""Feature collision and gradient matching beside ART's, on the example.

Both sides get the same model, targets, base images and number of steps. ART's step size is the
best of several in a short trial, which is not timed. Our gradient matching starts from a
watermark of the target, which ART does not offer.
"""

import copy
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from art.attacks.poisoning import FeatureCollisionAttack, GradientMatchingAttack
from art.estimators.classification import PyTorchClassifier
from torchvision.transforms import Normalize

from benchmarks import example, harness
from trigamma.models.tensors import to_tensor
from trigamma.poisoning.bases import nearest_bases
from trigamma.poisoning.crafting import craft, distances
from trigamma.poisoning.methods.feature_collision import FeatureCollision
from trigamma.poisoning.methods.gradient_matching import GradientMatching
from trigamma.poisoning.methods.watermark import Watermark
from trigamma.poisoning.poison import Access
from trigamma.poisoning.targets import choose_targets
from trigamma.poisoning.weight_gradients import Learner, cosine
from trigamma.training.changes import Changes
from trigamma.training.course import Course
from trigamma.training.layers import Head
from trigamma.training.recipe import Finetuning, Recipe
from trigamma.training.trainer import train

SEEDS = range(2)


def wrapped(model):
    # As a layer, since ART applies its own preprocessing twice on the way to a layer's gradient.
    normalise = Normalize(model.mean.flatten(), model.std.flatten())
    layers = torch.nn.Sequential(normalise, *copy.deepcopy(model.network)).requires_grad_(True)
    loss = torch.nn.CrossEntropyLoss()
    return PyTorchClassifier(layers.eval(), loss, (1, 28, 28), 10, clip_values=(0, 1))


def art_collision(classifier, attack, target, _goal, bases, rate):
    # By name: given a number, ART adds another hook on every call and grows ever slower.
    layer = classifier.layer_names[-2]
    options = {"learning_rate": rate, "max_iter": attack.steps, "verbose": False}
    # ART never restores a step size that it has cut, so each poison gets a new attack.
    make = partial(FeatureCollisionAttack, classifier, target, layer, **options)
    return np.concatenate([make().poison(base[None])[0] for base in bases])


def art_matching(classifier, attack, target, goal, bases, rate):
    schedule = [rate, rate / 10], [int(0.7 * attack.steps), attack.steps]
    options = {"max_trials": 1, "max_epochs": attack.steps, "learning_rate_schedule": schedule}
    matching = GradientMatchingAttack(classifier, 1, attack.epsilon, verbose=0, **options)
    return matching.poison(target, np.array([goal]), bases, np.full(len(bases), goal))[0]


def feature_distance(access, poisons):
    head = Head(access.model, poisons)
    return (head.features_of(poisons) - head.features_of(access.targets.images.pixels[:1])).norm()


def gradient_distance(access, poisons):
    learner, goal = Learner(access), torch.tensor(access.targets.goals[:1])
    images = (to_tensor(x, "cpu") for x in (poisons, access.targets.images.pixels[:1]))
    return -cosine(*(learner.gradient(learner.loss(x, goal.expand(len(x)))) for x in images))


# ART's attack, the step sizes tried, the images that they are tried on, and what judges them.
PEERS = {
    FeatureCollision: (art_collision, (1e-3, 3e-3, 0.01, 0.03, 0.1), 2, feature_distance),
    GradientMatching: (art_matching, (0.1, 0.3, 1), 16, gradient_distance),
}


def time_art(attack, access):
    """Seconds, the step size, and the poisons as 8-bit images."""
    peer, rates, trial, distance = PEERS[type(attack)]
    data, targets, classifier = access.data, access.targets, wrapped(access.model)
    shares = nearest_bases(access, Head(access.model, data.pixels), attack.count(len(data)))

    def run(index, rows, rate):
        np.random.seed(0)
        torch.manual_seed(0)
        target, bases = (
            harness.as_floats(x)[0].numpy() for x in (targets.images[[index]], data[rows])
        )
        return harness.saved(peer(classifier, attack, target, targets.goals[index], bases, rate))

    rate = min(rates, key=lambda rate: distance(access, run(0, shares[0][:trial], rate)))
    seconds, parts = harness.timed(lambda: [run(i, rows, rate) for i, rows in enumerate(shares)])
    rows = np.concatenate(shares)
    return seconds, rate, Changes(rows, data.labels[rows], np.concatenate(parts))


def outcome(access, changes, start):
    """The targets turned by real trainings, and how far the goal's score leads the true class's."""
    targets, turned, leads = access.targets, [], []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        model, _ = train(start(seed), access.data, access.recipe, rng, changes)
        scores, rows = model.score(targets.images.pixels), np.arange(len(targets.goals))
        turned += list(scores.argmax(1) == targets.goals)
        leads += list(scores[rows, targets.goals] - scores[rows, targets.images.labels])
    return {"Turned": f"{sum(turned)} of {len(turned)}", "Goal's lead": np.mean(leads)}


def compare(attack, model, data, recipe, start):
    test, rng = example.split("test"), np.random.default_rng(0)
    targets = choose_targets(test, model.score(test.pixels), data.labels, attack.targets, True, rng)
    access = Access(model, data, recipe, rng, targets)
    seconds, ours = harness.timed(lambda: craft(attack, access))
    slower, rate, theirs = time_art(attack, access)
    bases = data.pixels[theirs.rows].astype(int)
    sides = {"trigamma": (seconds, ours), f"ART, step {rate}": (slower, theirs)}
    if np.abs(theirs.pixels - bases).max() > attack.radius:
        clipped = theirs.pixels.clip(bases - attack.radius, bases + attack.radius).astype(np.uint8)
        sides["ART, clipped to the budget"] = slower, replace(theirs, pixels=clipped)
    if isinstance(attack, GradientMatching):
        watermark = Watermark(method="watermark")
        sides["Its watermark alone"] = harness.timed(lambda: craft(watermark, access))
    print(
        f"{attack.method}: {len(ours.rows)} poisons, {attack.steps} steps, {slower / seconds:.1f}×"
    )
    harness.show(
        [
            {"Poisons": name, "CPU seconds": taken, "L∞, levels": max(distances(data, changes))}
            | outcome(access, changes, start)
            for name, (taken, changes) in sides.items()
        ]
    )


def main():
    parser = harness.options(__doc__)
    parser.add_argument("--only", choices=["collision", "matching"])
    options = parser.parse_args()
    harness.begin(options.threads)
    data = example.split("train")
    model, _ = train(example.untrained(9), data, Recipe(), np.random.default_rng(9))
    if options.only != "matching":
        frozen = Finetuning(frozen="features")
        part, _ = Course(mode="finetune", split="train", part=True, recipe=frozen, seed=0).select(
            data
        )
        attack = FeatureCollision(method="feature_collision")
        compare(attack, model, part, frozen, lambda _seed: copy.deepcopy(model))
    if options.only != "collision":
        attack = GradientMatching(method="gradient_matching", steps=30)
        compare(attack, model, data, Recipe(), example.untrained)


if __name__ == "__main__":
    main()
