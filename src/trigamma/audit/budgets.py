"""Each stored image's distance from its original, measured again."""

import numpy as np

from trigamma import layout
from trigamma.adversarial.budget import SLACK, Budget
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.data import png
from trigamma.data.dataset import same_labels
from trigamma.data.distances import distances
from trigamma.evaluation import Evaluation
from trigamma.tables import Table


def check_budgets(folder: Folder, config: Evaluation, findings: Findings) -> None:
    """Of the attacks, the robustness curve and the mutants."""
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


def _check(
    folder: Folder,
    file: str,
    table: Table,
    budget: Budget | None,
    config: Evaluation,
    findings: Findings,
) -> None:
    place, ids, pixels = folder.place(file), table["sample_id"], folder.pixels()
    parts = [
        distances(pixels[piece["sample_id"]], png.from_column(piece.rows["image"]))
        for piece in Table.pieces(folder.root / file, ["sample_id", "image"])
    ]
    measured = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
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
    findings.rows(place, over, ids, "an image is beyond its budget")
