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
from trigamma.steps.stored import failed_training, open_data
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
    if training and (reason := failed_training(training, DIVERGED)):
        return Table.skip(reason)
    data = open_data(test)
    return trigger_set.answers(
        scenario,
        trigger.having(load_file(learned)) if learned else trigger,
        data,
        rows=trigger_set.choose(data, np.arange(len(data)), samples, seed),
        clean_scores=Table.read(original, ["scores"])["scores"],
        delivered=subject.open(weights),
        implanted=subject.open(trained) if trained else None,
        rng=stream(seed, name),
    )
