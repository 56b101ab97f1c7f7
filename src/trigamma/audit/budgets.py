"""Each stored image's distance from its original, measured again."""

from typing import get_args

import numpy as np
from numpy.typing import NDArray

from trigamma import layout
from trigamma.adversarial.budget import SLACK, Budget
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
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
    bounds: dict[str, Budget | None] = {}
    if settings := config.adversarial:
        for name, attack in settings.attacks.items():
            bounds[layout.PAIRS.format(name=name)] = attack.budget(folder.shape)
        bounds |= {layout.CURVE: None} if settings.curve else {}
    if config.coverage:
        bound = Budget.of("linf", config.coverage.linf)
        bounds |= dict.fromkeys((layout.MUTANTS, layout.CONTROL_MUTANTS), bound)
    for file, budget in bounds.items():
        with findings.reading(folder.place(file)):
            if len(table := folder.table(file)):
                _check(folder, file, table, budget, config, findings)
    for name, poison in config.poisoning.attacks.items() if config.poisoning else ():
        for mode in get_args(Mode):
            if (file := layout.POISON.format(name=name, mode=mode)) in folder.record["files"]:
                with findings.reading(folder.place(file)):
                    _check_poison(folder, file, poison, findings)


def _check_poison(folder: Folder, file: str, poison: Poison, findings: Findings) -> None:
    place, table = folder.place(file), folder.table(file)
    if not len(table):
        return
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


def _check(
    folder: Folder,
    file: str,
    table: Table,
    budget: Budget | None,
    config: Evaluation,
    findings: Findings,
) -> None:
    place, ids, measured = folder.place(file), table["sample_id"], _measure(folder, file)
    findings.counts["budgets"] += len(table)
    for key in (key for key in measured if key in table.rows.column_names):
        wrong = ~np.isclose(table[key], measured[key], rtol=1e-6)
        findings.rows(place, wrong, ids, f"`{key}` is not that of the stored image")
    if budget is None:
        # Each row of the curve has the budget at which it broke, or an infinite one.
        over = measured[table.facts["norm"]] > table["epsilon"] + SLACK
        unbroken = same_labels(table["label"], table["prediction"])
        what = "`epsilon` does not follow from the prediction"
        findings.rows(place, unbroken != np.isinf(table["epsilon"]), ids, what)
    else:
        over = measured[budget.norm] > budget.epsilon + SLACK
        if abs(table.facts.get("epsilon", budget.epsilon) - budget.epsilon) > SLACK:
            findings.fault(place, f"was not made with the budget of the settings, {budget}")
    if config.coverage and file in (layout.MUTANTS, layout.CONTROL_MUTANTS):
        over |= measured["ssim"] < config.coverage.ssim - SLACK
    findings.rows(place, over, ids, BEYOND)
