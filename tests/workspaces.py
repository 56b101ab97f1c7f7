"""Running the workflow on a tiny model, and reading what it wrote."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import yaml

from tests.forking import Command
from trigamma import bundled

NETWORK = """from torch import nn


def net():
    return nn.Sequential(
        nn.Conv2d(1, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(8, 8, 3, padding=1), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 6 * 6, 3),
    )
"""
TRAINING = {"epochs": 4, "batch_size": 32, "learning_rate": 0.01}
BASE = {
    "output": "out",
    "effort": "quick",
    "device": "cpu",
    "model": {
        "architecture": "net.py:net",
        "weights": "weights.safetensors",
        "mean": 0.5,
        "std": 0.25,
    },
    "data": {"test": "test.npz", "train": "train.npz"},
    "training": TRAINING,
    "adversarial": False,
    "poisoning": False,
    "backdoor": False,
    "coverage": False,
    "report": {"languages": ["en"], "formats": ["html"]},
}


def stripes(count, seed):
    """Noisy 12 × 12 grey images of three classes: rows, columns and diagonals."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    down, across = np.mgrid[:12, :12]
    patterns = np.sin(np.stack([down, across, down + across]) * 1.3)
    strength = rng.uniform(8, 40, (count, 1, 1))
    images = 128 + strength * patterns[labels] + rng.normal(0, 20, (count, 12, 12))
    return images.clip(0, 255).astype(np.uint8)[..., None], labels


def without_timings(summary):
    """The text of a summary as data that two runs can share."""
    return json.loads(summary, object_hook=lambda node: node | {"seconds": None})


@dataclass
class Workspace:
    """A user's folder. Every test is off in its config until a section is given."""

    folder: Path
    config_name: str = "my.yaml"
    forks: bool = True
    """Whether commands are forks, or start from nothing as a user's do."""

    @property
    def config(self):
        return self.folder / self.config_name

    @property
    def output(self):
        return self.folder / "out"

    def configure(self, **sections):
        """Write the config. A section that is None is left out."""
        given = {key: value for key, value in (BASE | sections).items() if value is not None}
        self.config.write_text(yaml.safe_dump(given, allow_unicode=True, sort_keys=False))
        return self

    def snakemake(self, *options, cores=2, check=True):
        ours = ["-s", bundled.SNAKEFILE, "--cores", cores, "--configfile", self.config]
        return self.call("snakemake", *ours, *options, check=check)

    def trigamma(self, *arguments, check=True):
        return self.call("trigamma", *arguments, check=check)

    def call(self, module, *arguments, check=True):
        """`python -m MODULE`, in the folder."""
        if self.forks:
            done = Command(module, arguments, self.folder).wait()
        else:
            words = [sys.executable, "-m", module, *map(str, arguments)]
            done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr[-2000:]
        return done

    def run(self, **sections):
        """Run a config with these sections, and give its summary."""
        self.configure(**sections).snakemake()
        return self.summary()

    def summary(self):
        return json.loads((self.output / "summary.json").read_text(encoding="utf-8"))

    def table(self, path):
        return pq.read_table(self.output / path).to_pandas()
