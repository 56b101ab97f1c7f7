"""Make one trigger set, and put it through the model."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from trigamma.backdoor.settings import Scenario
from trigamma.backdoor.trigger import AnyTrigger
from trigamma.config.samples import Samples
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.steps import trigger_set
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table

DIVERGED = Phrase("Training with the backdoor diverged.", "植入后门的训练发散。")


def run(
    subject: Subject,
    name: str,
    scenario: Scenario,
    trigger: AnyTrigger,
    samples: Samples,
    seed: int,
    test: Path,
    original: Path,
    weights: Path | None = None,
    training: Path | None = None,
    trained: Path | None = None,
    learned: Path | None = None,
) -> Table:
    """A row for each test image. With `trained`, the implanted copy is the model under test."""
    log = Table.read(training) if training else Table.of({}, diverged=False)
    if reason := log.skipped or (DIVERGED if log.facts["diverged"] else None):
        return Table.skip(reason)
    data, clean = open_data(test), Table.read(original, ["scores"])["scores"]
    return trigger_set.answers(
        scenario,
        trigger.having(load_file(learned)) if learned else trigger,
        data,
        trigger_set.choose(data, np.arange(len(data)), samples, seed),
        clean,
        subject.open(weights),
        subject.open(trained) if trained else None,
        stream(seed, name),
    )
