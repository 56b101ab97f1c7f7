"""Make one trigger set, and put it through the model (clause 5.5.3 b to d)."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from trigamma.backdoor.trigger import AnyTrigger
from trigamma.data import png
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.steps.predictions import chunks
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table

DIVERGED = Phrase("Training with the backdoor diverged.", "植入后门的训练发散。")


def run(
    subject: Subject,
    name: str,
    scenario: str,
    trigger: AnyTrigger,
    seed: int,
    test: Path,
    original: Path,
    weights: Path | None = None,
    training: Path | None = None,
    trained: Path | None = None,
) -> Table:
    """A row for each test image. With `trained`, the implanted copy is the model under test."""
    log = Table.read(training) if training else Table.of({}, diverged=False)
    if reason := log.skipped or (DIVERGED if log.facts["diverged"] else None):
        return Table.skip(reason)
    delivered, data = subject.open(weights), open_data(test)
    model = subject.open(trained) if trained else delivered
    clean = Table.read(original, ["scores"])["scores"]
    rng, progress, parts = stream(seed, name), Progress(len(data), "images"), []
    for part in chunks(data):
        pixels = data.pixels[part]
        triggered = trigger.stamp(pixels)
        scores = {
            "": model.score(triggered),
            "clean_": model.score(pixels) if trained else clean[part],
            "neutral_": model.score(trigger.neutral(pixels, rng)),
        }
        baseline = delivered.score(triggered) if trained else scores[""]
        columns = {
            "sample_id": np.arange(len(data))[part],
            "label": data.labels[part],
            "target": np.full(len(pixels), trigger.target),
            **{f"{prefix}prediction": model.decide(values) for prefix, values in scores.items()},
            **{f"{prefix}scores": values for prefix, values in scores.items()},
            "delivered_prediction": model.decide(baseline),
            "image": png.to_column(triggered),
        }
        parts.append(Table.of(columns).rows)
        progress(len(pixels))
    return Table(pa.concat_tables(parts), {"scenario": scenario})
