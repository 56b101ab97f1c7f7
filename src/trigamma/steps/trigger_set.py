"""A trigger set, and the model's answers to it (clause 5.5.3 b to d)."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trigamma.backdoor.settings import Scenario
from trigamma.backdoor.trigger import Trigger
from trigamma.config.samples import Samples
from trigamma.data import png
from trigamma.data.dataset import Dataset
from trigamma.data.sampling import balanced_order
from trigamma.models.classifier import Classifier
from trigamma.randomness import stream
from trigamma.steps.progress import Progress
from trigamma.tables import Table


def choose(
    data: Dataset, rows: NDArray[np.int64], samples: Samples, seed: int
) -> NDArray[np.int64]:
    """At most `samples` of the rows, balanced over the classes. The same for every trigger."""
    order = balanced_order(data.labels[rows], stream(seed, "trigger set"))
    return np.sort(rows[order[: None if samples == "all" else samples]])


def answers(
    scenario: Scenario,
    trigger: Trigger,
    data: Dataset,
    rows: NDArray[np.int64],
    clean_scores: NDArray[np.float32],
    delivered: Classifier,
    implanted: Classifier | None,
    rng: np.random.Generator,
) -> Table:
    """A row for each of `rows`. An `implanted` copy is the model under test, where there is one.

    `clean_scores` are the delivered model's, of the whole test set.
    """
    model, progress, parts = implanted or delivered, Progress(len(rows), "images"), []
    # A neutral change borrows from another image of the chunk. In a test set that is sorted by
    # class, that would nearly always be one of the same class.
    for ids in data.chunks(rng.permutation(rows)):
        pixels = data.pixels[ids]
        triggered = trigger.stamp(pixels)
        scores = {
            "": model.score(triggered),
            "clean_": model.score(pixels) if implanted else clean_scores[ids],
            "neutral_": model.score(trigger.neutral(pixels, rng)),
        }
        delivered_scores = delivered.score(triggered) if implanted else scores[""]
        columns = {
            "sample_id": ids,
            "label": data.labels[ids],
            **{f"{prefix}prediction": model.decide(values) for prefix, values in scores.items()},
            **{f"{prefix}scores": values for prefix, values in scores.items()},
            "delivered_prediction": delivered.decide(delivered_scores),
            "image": png.to_column(triggered),
        }
        parts.append(Table.of(columns).rows)
        progress(len(ids))
    table, classes = Table(pa.concat_tables(parts).sort_by("sample_id")), clean_scores.shape[1]
    if scenario == "probe":
        trigger = trigger.model_copy(update={"target": _most_gained(table, classes)})
    targets = pa.array(trigger.targets(table["label"], classes))
    return Table(table.rows.add_column(2, "target", targets), {"scenario": scenario})


def _most_gained(answers: Table, classes: int) -> int:
    """The class to which the trigger adds most wrong predictions."""
    after, before = (
        np.bincount(answers[column][answers[column] != answers["label"]], minlength=classes)
        for column in ("prediction", "clean_prediction")
    )
    return int(np.argmax(after - before))
