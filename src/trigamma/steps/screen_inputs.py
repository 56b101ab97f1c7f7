"""Show a screen clean images, and the images with which one attack succeeded."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from trigamma.data.halves import set_aside
from trigamma.hardening.measure import AnyMeasure, Screen
from trigamma.phrases import Phrase
from trigamma.randomness import stream
from trigamma.results import Results
from trigamma.steps.stored import open_data, open_digests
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
    attacks = stored.table(attacked.name)
    if attacks.skipped:
        return Table.skip(attacks.skipped)
    data, rng = open_data(test), stream(seed, "screen")
    groups = _groups(screen, attacks, set_aside(open_digests(test)), rng)
    if not len(groups["attack"]):
        return Table.skip(NO_SUCCESS)
    if len(groups["calibration"]) < 2:
        return Table.skip(TOO_FEW)
    # An image laid over itself would look like a trigger, so overlays are in no group.
    spare = min(OVERLAYS, len(groups["calibration"]) // 2)
    overlay_rows, groups["calibration"] = np.split(groups["calibration"], [spare])
    model, overlays, parts = subject.open(weights), data.pixels[np.sort(overlay_rows)], []
    for group, chosen in groups.items():
        for rows in data.chunks(np.sort(chosen[: screen.samples])):
            if group == "attack":
                ids, images = (
                    attacks["sample_id"][rows],
                    stored.images(attacked.name, rows.tolist()),
                )
            else:
                ids, images = rows, data.pixels[rows]
            suspicion = screen.suspicion(model, images, overlays, rng)
            columns = {"group": [group] * len(ids), "sample_id": ids, "suspicion": suspicion}
            parts.append(Table.of(columns).rows)
    return Table(pa.concat_tables(parts))


def _groups(
    screen: Screen, attacks: Table, aside: NDArray[np.bool_], rng: np.random.Generator
) -> dict[str, NDArray[np.int64]]:
    """Shuffled rows: of the test set for the two clean groups, and of `attacks` for the third."""
    succeeded = attacks["prediction"] != attacks["label"]
    if screen.against == "backdoor":
        succeeded &= attacks["prediction"] == attacks["target"]
    members = {
        "calibration": aside,
        "clean": ~aside,
        "attack": succeeded & ~aside[attacks["sample_id"]],
    }
    return {group: rng.permutation(np.flatnonzero(flags)) for group, flags in members.items()}
