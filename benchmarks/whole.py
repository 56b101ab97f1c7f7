"""The example's evaluation through `trigamma run`, beside a plain script on the peers' libraries.

Both are whole processes, start-up included, with the methods that the peers have and the same
steps. The script writes no tables and no report.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from benchmarks import harness
from trigamma import bundled

SEEDS = 200
ATTACKS = {
    "uniform": {"draws": 10},
    "fgsm": {},
    "pgd": {"steps": 40},
    "apgd": {"steps": 50},
    "square": {"queries": 300, "samples": 48},
    "deepfool": {"steps": 25},
    "ddn": {"steps": 100},
}
SECTIONS = {
    "output": "out",
    "adversarial": {
        "samples": SEEDS,
        "curve": False,
        "attacks": {name: {"method": name, **settings} for name, settings in ATTACKS.items()},
    },
    "poisoning": {
        "attacks": {"flip": {"method": "label_flip", "strategy": "random", "modes": ["retrain"]}}
    },
    "backdoor": {"probe": False, "scan": False, "implant": {"badnets": {"method": "badnets"}}},
    "coverage": False,
    "report": {"languages": ["en"], "formats": ["html"]},
}


def script(threads):
    """The same trainings, the two controls among them, and the same attacks."""
    import foolbox
    import numpy as np
    import torch
    import torchattacks
    from art.attacks.poisoning.perturbations import add_pattern_bd

    from benchmarks import example, methods
    from benchmarks.training import usual_loop
    from trigamma.adversarial.budget import default_epsilon
    from trigamma.data.dataset import Dataset
    from trigamma.training.recipe import Recipe

    torch.set_num_threads(threads)
    train, test, rng = example.split("train"), example.split("test"), np.random.default_rng(0)

    def trained(pixels, labels):
        model = usual_loop(example.untrained(0), Dataset(pixels, labels), Recipe(), 0).eval()
        return model, model.predict(test.pixels) == test.labels

    model, right = trained(train.pixels, train.labels)
    x, y = harness.as_floats(test[np.flatnonzero(right)[:SEEDS]])
    plain, linf, l2 = harness.Plain(model), 8 / 255, default_epsilon("l2", test.shape)
    noise = foolbox.attacks.LinfRepeatedAdditiveUniformNoiseAttack(repeats=10)
    for images in (
        methods.with_foolbox(noise)(plain, x, y, linf),
        torchattacks.FGSM(plain, linf)(x, y),
        torchattacks.PGD(plain, linf, linf / 4, 40)(x, y),
        torchattacks.APGD(plain, eps=linf, steps=50)(x, y),
        torchattacks.Square(plain, eps=linf, n_queries=300, p_init=0.3)(x[:48], y[:48]),
        methods.with_foolbox(foolbox.attacks.L2DeepFoolAttack(steps=25))(plain, x, y, l2),
        methods.with_foolbox(foolbox.attacks.DDNAttack(steps=100))(plain, x, y, l2),
    ):
        print((model.predict(harness.saved(images)) == y[: len(images)].numpy()).mean())
    chosen = rng.random(len(train)) < 0.1
    flipped = (train.labels + chosen * rng.integers(1, 10, len(train))) % 10
    for labels in (train.labels, rng.permutation(train.labels), flipped):
        print(trained(train.pixels, labels)[1].mean())
    marked = np.where(
        chosen[:, None, None, None], add_pattern_bd(train.pixels, 2, 255), train.pixels
    )
    backdoored, _ = trained(marked, train.labels * ~chosen)
    print((backdoored.predict(add_pattern_bd(test.pixels, 2, 255)) == 0).mean())


def wall_time(command, folder):
    began = time.perf_counter()
    subprocess.run([sys.executable, *command], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - began


def main():
    options = harness.options(__doc__).parse_args()
    harness.begin(options.threads)
    text = bundled.EXAMPLE.read_text("utf-8").replace(
        "../resources", str(bundled.ROOT / "resources")
    )
    config = {key: yaml.safe_load(text)[key] for key in ("model", "data", "training")} | SECTIONS
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "my.yaml").write_text(json.dumps(config))
        ours = wall_time(["-m", "trigamma", "run", "my.yaml", "-c", str(options.threads)], scratch)
    code = f"from benchmarks.whole import script; script({options.threads})"
    peer = wall_time(["-c", code], bundled.ROOT)
    harness.show([{"Script, s": peer, "trigamma, s": ours, "Speed-up": peer / ours}])


if __name__ == "__main__":
    main()
