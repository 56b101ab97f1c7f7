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
from trigamma.steps.predictions import chunks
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
    clean: NDArray[np.float32],
    delivered: Classifier,
    copy: Classifier | None,
    rng: np.random.Generator,
) -> Table:
    """A row for each of `rows`. An implanted `copy` is the model under test, where there is one."""
    model, progress, parts = copy or delivered, Progress(len(rows), "images"), []
    # Shuffled, since a neutral change takes from a neighbour, which must not be of the same class.
    shuffled = rng.permutation(rows)
    for ids in filter(len, (shuffled[part] for part in chunks(data))):
        pixels = data.pixels[ids]
        triggered = trigger.stamp(pixels)
        scores = {
            "": model.score(triggered),
            "clean_": model.score(pixels) if copy else clean[ids],
            "neutral_": model.score(trigger.neutral(pixels, rng)),
        }
        columns = {
            "sample_id": ids,
            "label": data.labels[ids],
            **{f"{prefix}prediction": model.decide(values) for prefix, values in scores.items()},
            **{f"{prefix}scores": values for prefix, values in scores.items()},
            "delivered_prediction": delivered.predict(triggered)
            if copy
            else model.decide(scores[""]),
            "image": png.to_column(triggered),
        }
        parts.append(Table.of(columns).rows)
        progress(len(ids))
    table, classes = Table(pa.concat_tables(parts).sort_by("sample_id")), clean.shape[1]
    if scenario == "probe":
        after, before = (
            np.bincount(table[f"{p}prediction"], None, classes) for p in ("", "clean_")
        )
        trigger = trigger.model_copy(update={"target": int(np.argmax(after - before))})
    targets = pa.array(trigger.targets(table["label"], classes))
    return Table(table.rows.add_column(2, "target", targets), {"scenario": scenario})
