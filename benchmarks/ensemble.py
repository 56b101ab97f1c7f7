"""`ensemble` beside AutoAttack (standard), on published models and on ones trained here."""

from typing import NamedTuple

import numpy as np
from pyautoattack import AutoAttack

from benchmarks import harness, reference, robust_models
from benchmarks.robust_models import Quantise, Recipe, Saturate, normed, pooled, strided, wide
from trigamma.adversarial.budget import SLACK
from trigamma.adversarial.craft import craft
from trigamma.adversarial.methods.ensemble import Ensemble
from trigamma.data.distances import norms


class Case(NamedTuple):
    """A model's budgets. One with no recipe is a published checkpoint."""

    levels: int
    l2: float
    recipe: Recipe | None = None
    verified: int = 0
    """Images proved robust in L∞ (Clip-and-Verify, NeurIPS 2025, table 4)."""
    images: int = 200


PUBLISHED = {
    "cifar_cnn_a_adv.model": Case(2, 0.5, verified=97),
    "cifar_cnn_a_mix.model": Case(2, 0.5, verified=96),
    "mnist_cnn_a_adv.model": Case(76, 2.0, verified=152),
    "mnist_wong_kolter.pth": Case(25, 1.5),
}
# The attack's design was chosen on the published models and on these.
DEVELOPMENT = {
    "dev-adversarial": Case(8, 0.5, Recipe("cifar10", strided, 1, 8, 2, 8)),
    "dev-one-step": Case(76, 2.0, Recipe("mnist", strided, 2, 76, 1, 50)),
    "dev-wide": Case(76, 2.0, Recipe("mnist", wide, 5, 76, 1, 24, rate=2e-3)),
    "dev-overfitted": Case(38, 1.5, Recipe("fashion", strided, 3, 38, 1, 8, random_start=False)),
    "dev-quantised": Case(20, 1.0, Recipe("fashion", strided, 4, 20, 1, 4, before=Quantise(3))),
    "dev-saturated": Case(20, 1.0, Recipe("fashion", strided, 4, 20, 1, 4, after=Saturate())),
}
# These played no part in it.
HELD_OUT = {
    "adversarial": Case(8, 0.5, Recipe("cifar10", normed, 11, 8, 4, 8), images=400),
    "one-step": Case(32, 1.5, Recipe("fashion", pooled, 12, 32, 1, 8, random_start=False)),
    "quantised": Case(16, 1.0, Recipe("fashion", normed, 13, 16, 2, 3, before=Quantise(4))),
}
CASES = PUBLISHED | HELD_OUT | DEVELOPMENT


def load(folder, name):
    """A model, and the test images that it classifies correctly."""
    case = CASES[name]
    if case.recipe:
        model, test = robust_models.load(folder, name, case.recipe)
        test = test[np.sort(np.random.default_rng(0).permutation(len(test))[: case.images])]
    else:
        model = reference.load_model(folder, name)
        test = reference.load_data(folder, reference.MODELS[name][2])[: case.images]
    return model, reference.correct(model, test)


def epsilon_of(name, norm):
    return CASES[name].levels / 255 if norm == "linf" else CASES[name].l2


def autoattack(model, seeds, norm, epsilon):
    """Its cost, and which seeds resist: as it reports them, and as saved images within budget."""
    plain, (x, y) = harness.Plain(model), harness.as_floats(seeds)
    peer = AutoAttack(plain, norm=norm.capitalize(), eps=epsilon, seed=0)
    seconds, (images, predictions) = harness.timed(lambda: peer.run_standard_evaluation(x, y))
    saved = harness.saved(images)
    beyond = norms(seeds.pixels, saved)[norm] > epsilon + SLACK
    return {
        "seconds": seconds,
        "passes": plain.passes,
        "reported": (predictions == y).tolist(),
        "saved": (beyond | (model.predict(saved) == seeds.labels)).tolist(),
    }


def compare(folder, name, norm):
    model, seeds = load(folder, name)
    epsilon = epsilon_of(name, norm)
    peer = autoattack(model, seeds, norm, epsilon)
    attack = Ensemble(method="ensemble", norm=norm, epsilon=epsilon)
    seconds, pairs = harness.timed(lambda: craft(model, seeds, attack))
    passes = pairs.forward_passes + pairs.backward_passes
    row = {
        "Model": name,
        "Budget": str(pairs.budget),
        "Seeds": len(seeds),
        "Verified": CASES[name].verified if norm == "linf" and CASES[name].verified else None,
        "AutoAttack: robust": sum(peer["reported"]),
        "as saved": sum(peer["saved"]),
        "ensemble: robust": int(pairs.resisted.sum()),
        "Passes": f"{peer['passes'] / 1000:,.0f}k / {passes / 1000:,.1f}k",
        "Seconds": f"{peer['seconds']:.1f} / {seconds:.2f}",
        "Fewer passes": peer["passes"] / passes,
        "Less time": peer["seconds"] / seconds,
    }
    print(*row.values(), sep=" | ", flush=True)
    return row


def main():
    parser = harness.options(__doc__)
    parser.add_argument("--norms", nargs="+", choices=["linf", "l2"], default=["linf", "l2"])
    parser.add_argument("--models", nargs="+", choices=CASES, default=[*PUBLISHED, *HELD_OUT])
    options = parser.parse_args()
    harness.begin(options.threads)
    for norm in options.norms:
        rows = [compare(options.reference, name, norm) for name in options.models]
        print()
        harness.show(rows)
        for key in ("AutoAttack: robust", "as saved", "ensemble: robust"):
            print(f"{key}: {sum(row[key] for row in rows)} in all")
        for key in ("Fewer passes", "Less time"):
            ratios = [row[key] for row in rows]
            print(f"{key}: {harness.geometric_mean(ratios):.0f}×, at worst {min(ratios):.0f}×")


if __name__ == "__main__":
    main()
