"""Each stored image's distance from its original, measured again."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import get_args

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from trigamma import layout
from trigamma.adversarial.budget import SLACK, Budget
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.coverage.settings import CoverageSettings
from trigamma.data import png
from trigamma.data.dataset import same_labels
from trigamma.data.distances import distances
from trigamma.evaluation import Evaluation
from trigamma.poisoning.poison import CleanLabel, Poison
from trigamma.tables import Table
from trigamma.training.recipe import Mode

BEYOND = "an image is beyond its budget"


def check_budgets(folder: Folder, config: Evaluation, findings: Findings) -> None:
    """Of the attacks, the robustness curve, the mutants and the poisons."""
    checks: dict[str, Callable[[Folder, str, Findings], None]] = {}
    if settings := config.adversarial:
        for name, attack in settings.attacks.items():
            budget = attack.budget(folder.shape)
            checks[layout.PAIRS.format(name=name)] = partial(_check_pairs, budget)
        if settings.curve:
            checks[layout.CURVE] = _check_curve
    if config.coverage:
        for file in (layout.MUTANTS, layout.CONTROL_MUTANTS):
            checks[file] = partial(_check_mutants, config.coverage)
    if config.poisoning:
        for (name, poison), mode in product(config.poisoning.attacks.items(), get_args(Mode)):
            if (file := layout.POISON.format(name=name, mode=mode)) in folder.record["files"]:
                checks[file] = partial(_check_poison, poison)
    for file, check in checks.items():
        with findings.reading(folder.place(file)):
            if pq.read_metadata(folder.root / file).num_rows:
                check(folder, file, findings)


def _check_pairs(budget: Budget, folder: Folder, file: str, findings: Findings) -> None:
    place, table = folder.place(file), folder.table(file)
    over = _remeasure(folder, file, table, findings)[budget.norm] > budget.epsilon + SLACK
    findings.rows(place, over, table["sample_id"], BEYOND)
    if abs(table.facts["epsilon"] - budget.epsilon) > SLACK:
        findings.fault(place, f"was not made with the budget of the settings, {budget}")


def _check_curve(folder: Folder, file: str, findings: Findings) -> None:
    """Each row has the budget at which it broke, or an infinite one."""
    place, table = folder.place(file), folder.table(file)
    ids, epsilon = table["sample_id"], table["epsilon"]
    over = _remeasure(folder, file, table, findings)[table.facts["norm"]] > epsilon + SLACK
    findings.rows(place, over, ids, BEYOND)
    wrong = same_labels(table["label"], table["prediction"]) != np.isinf(epsilon)
    findings.rows(place, wrong, ids, "`epsilon` does not follow from the prediction")


def _check_mutants(bound: CoverageSettings, folder: Folder, file: str, findings: Findings) -> None:
    table = folder.table(file)
    measured = _remeasure(folder, file, table, findings)
    over = measured["linf"] > Budget.of("linf", bound.linf).epsilon + SLACK
    over |= measured["ssim"] < bound.ssim - SLACK
    findings.rows(folder.place(file), over, table["sample_id"], BEYOND)


def _check_poison(poison: Poison, folder: Folder, file: str, findings: Findings) -> None:
    place, table = folder.place(file), folder.table(file)
    if len(table) > poison.count(table.facts["clean_images"]):
        findings.fault(place, f"its {len(table)} rows are more than the rate of {poison.rate:g}")
    if isinstance(poison, CleanLabel):
        ids, moved = table["sample_id"], _measure(folder, file, table.facts["split"])["linf"]
        labels = folder.table(layout.DATA, split=table.facts["split"])["label"][ids]
        findings.rows(place, table["label"] != labels, ids, "a clean label is changed")
        findings.rows(place, moved > poison.epsilon + SLACK, ids, BEYOND)
        findings.counts["budgets"] += len(table)


def _measure(folder: Folder, file: str, split: str = "test") -> dict[str, NDArray[np.float64]]:
    pixels = folder.pixels(split)
    parts = [
        distances(pixels[piece["sample_id"]], png.from_column(piece.rows["image"]))
        for piece in Table.pieces(folder.root / file, ["sample_id", "image"])
    ]
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _remeasure(
    folder: Folder, file: str, table: Table, findings: Findings
) -> dict[str, NDArray[np.float64]]:
    """The distances of a table's images, which must be those in its columns."""
    measured = _measure(folder, file)
    findings.counts["budgets"] += len(table)
    for key in (key for key in measured if key in table.rows.column_names):
        wrong = ~np.isclose(table[key], measured[key], rtol=1e-6)
        what = f"`{key}` is not that of the stored image"
        findings.rows(folder.place(file), wrong, table["sample_id"], what)
    return measured
