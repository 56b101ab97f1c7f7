"""Show a screen clean images, and the images with which one attack succeeded."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from trigamma.data.halves import set_aside
from trigamma.hardening.measure import AnyMeasure, Screen
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.results import Results
from trigamma.steps.predictions import chunks
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table

NO_SUCCESS = Phrase("No successful attack image is left to screen.", "没有可供筛查的成功攻击样本。")
TOO_FEW = Phrase(
    "There are too few test images to set a threshold.", "测试图像过少，无法确定阈值。"
)
OVERLAYS = 200


def run(
    subject: Subject,
    screen: AnyMeasure,
    seed: int,
    test: Path,
    attacked: Path,
    weights: Path | None = None,
) -> Table:
    """A row for each image. Those that set the threshold are not among those that measure it."""
    assert isinstance(screen, Screen)
    stored = Results(attacked.parent)
    attacks, data, rng = stored.table(attacked.name), open_data(test), stream(seed, "screen")
    if attacks.skipped:
        return Table.skip(attacks.skipped)
    aside = set_aside(Table.read(test, ["sample_digest"])["sample_digest"])
    succeeded = attacks["prediction"] != attacks["label"]
    if screen.against == "backdoor":
        succeeded &= attacks["prediction"] == attacks["target"]
    pools = {
        "calibration": aside,
        "clean": ~aside,
        "attack": succeeded & ~aside[attacks["sample_id"]],
    }
    rows = {k: rng.permutation(np.flatnonzero(pool)) for k, pool in pools.items()}
    if not len(rows["attack"]) or len(rows["calibration"]) < 2:
        return Table.skip(TOO_FEW if len(rows["attack"]) else NO_SUCCESS)
    # An image laid over itself would look like a trigger.
    spare = min(OVERLAYS, len(rows["calibration"]) // 2)
    others, rows["calibration"] = np.split(rows["calibration"], [spare])
    model, clean, parts = subject.open(weights), data.pixels[np.sort(others)], []
    for group, chosen in rows.items():
        for ids in filter(len, (np.sort(chosen[: screen.samples])[part] for part in chunks(data))):
            made = group == "attack"
            images = stored.images(attacked.name, ids.tolist()) if made else data.pixels[ids]
            columns = {
                "group": [group] * len(ids),
                "sample_id": attacks["sample_id"][ids] if made else ids,
                "suspicion": screen.suspicion(model, images, clean, rng),
            }
            parts.append(Table.of(columns).rows)
    return Table(pa.concat_tables(parts))
