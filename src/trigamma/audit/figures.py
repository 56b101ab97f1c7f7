"""The figures of one folder that can be set beside another's. No model's code is run."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trigamma import layout
from trigamma.adversarial.budget import Budget
from trigamma.audit.folder import Folder
from trigamma.audit.paired import Outcomes
from trigamma.data.dataset import same_labels
from trigamma.digests import digest_file
from trigamma.errors import InputError
from trigamma.report import words
from trigamma.report.document import Text
from trigamma.scoring.adversarial import survivors
from trigamma.scoring.outcome import Interval, Outcome
from trigamma.scoring.summary import Summary
from trigamma.tables import Table
from trigamma.training.recipe import Mode

NO_EFFECT = ("weight", "samples", "usual_samples", "epsilon", "modes", "image")
"""Settings that choose the images or the files, or that `terms` holds in their final form."""


@dataclass(frozen=True)
class Figure:
    """One score of one model."""

    title: Text
    owner: Outcome
    key: str
    """The field of `owner` that holds it."""
    terms: object = None
    """What it was measured under. Two figures are comparable only where this is equal."""
    outcomes: Outcomes | None = None
    parts: dict[str, float] = field(default_factory=dict)
    """For a weighted sum, the weight of each other figure."""
    detail: str = ""
    """The budget, where it has one."""
    finding: Text = ""
    """In place of a value."""

    @property
    def value(self) -> float | None:
        """None where it was not measured."""
        return None if self.finding else getattr(self.owner, self.key)

    @property
    def interval(self) -> Interval | None:
        """None where it has none."""
        return getattr(self.owner, f"{self.key}_interval", None)


class Figures:
    """Reads only files whose digests are those that the scores record."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._check(layout.SUMMARY)
        self._summary = Summary.model_validate(folder.summary)
        self.config = folder.record["facts"]["config"]
        self._digests = self._table(layout.DATA, split="test")["sample_digest"]

    def all(self) -> dict[str, Figure]:
        """By their paths in summary.json."""
        return dict([*self._model(), *self._attacks(), *self._poisons(), *self._triggers()])

    def _check(self, file: str) -> None:
        path = self._folder.root / file
        if not path.is_file() or digest_file(path) != self._folder.record["files"].get(file):
            raise InputError(
                f"{path} is missing or has changed; run `trigamma verify` on its folder"
            )

    def _table(self, pattern: str, **wildcards: object) -> Table:
        self._check(pattern.format(**wildcards))
        return self._folder.table(pattern, **wildcards)

    def _by_digest(self, ids: NDArray[Any], values: NDArray[Any]) -> Outcomes:
        """Copies of one image count as one."""
        seen = defaultdict(list)
        for digest, value in zip(self._digests[ids], values.tolist(), strict=True):
            seen[digest].append(value)
        return {digest: sum(each) / len(each) for digest, each in seen.items()}

    def _right(self, table: Table, rows: Any = slice(None)) -> Outcomes:
        right = same_labels(table["label"], table["prediction"])
        return self._by_digest(table["sample_id"][rows], right[rows])

    def _model(self) -> Iterator[tuple[str, Figure]]:
        model, coverage = self._summary.model, self._summary.coverage
        right = self._right(self._table(layout.PREDICTIONS)) if model.classes else None
        accuracy = Figure(words.CLEAN_ACCURACY, model, "clean_accuracy", outcomes=right)
        yield "model.clean_accuracy", accuracy
        if coverage:
            yield "coverage.after", Figure(words.COVERAGE, coverage, "after")

    def _attacks(self) -> Iterator[tuple[str, Figure]]:
        if not (section := self._summary.adversarial):
            return
        figures, tables, weights = {}, {}, {}
        for name, row in section.attacks.items():
            key, budget = f"adversarial.attacks.{name}.resistance", Budget(row.norm, row.epsilon)
            terms = _terms(self.config["adversarial"]["attacks"][name]), budget
            right, weights[key] = None, row.weight
            if row.attempts:
                tables[name] = self._table(layout.PAIRS, name=name)
                right = self._right(tables[name])
            figures[key] = Figure(name, row, "resistance", terms, right, detail=str(budget))
        suite, survived = {key: figure.terms for key, figure in figures.items()}, None
        if tables:
            tried, alive = survivors(seeds := self._table(layout.SEEDS), tables, section.strongest)
            survived = self._by_digest(seeds["sample_id"][tried], alive[tried])
        yield "adversarial.gamma1", Figure("γ1", section, "gamma1", (suite, weights), parts=weights)
        worst = Figure(words.WORST_CASE, section, "worst_case", suite, survived)
        yield "adversarial.worst_case", worst
        yield from figures.items()

    def _poisons(self) -> Iterator[tuple[str, Figure]]:
        if not (section := self._summary.poisoning):
            return
        figures = {}
        for name, mode, row in section.runs():
            terms = _terms(self.config["poisoning"]["attacks"][name]), section.metric
            pairs = row.status == "ok" and section.metric == "accuracy"
            kept = self._kept(name, mode) if pairs else None
            figure = Figure(words.run_name(f"γ2 {name}", mode), row, "gamma2", terms, kept)
            figures[f"poisoning.attacks.{name}.{mode}.gamma2"] = figure
        suite = {key: figure.terms for key, figure in figures.items()}
        yield "poisoning.gamma2", Figure("γ2", section, "gamma2", suite)
        yield from figures.items()

    def _kept(self, name: str, mode: Mode) -> Outcomes | None:
        """Each image's part in γ2. Where poisoning helped, γ2 is clipped and is no such mean."""
        clean = self._table(layout.PREDICTIONS)
        runs = [
            self._table(layout.POISONED_PREDICTIONS, name=name, mode=mode, repeat=repeat)
            for repeat in range(self.config["poisoning"]["repeats"])
        ]
        before, *after = (same_labels(t["label"], t["prediction"]) for t in [clean, *runs])
        change = np.mean(after, axis=0) - before
        return self._by_digest(clean["sample_id"], 1 + change) if change.mean() <= 0 else None

    def _triggers(self) -> Iterator[tuple[str, Figure]]:
        if not (section := self._summary.backdoor):
            return
        if scan := section.scan:
            verdict = "" if scan.suspicious is None else words.scan_verdict(scan)
            figure = Figure(words.SCAN, scan, "suspicious", finding=verdict)
            yield "backdoor.scan.suspicious", figure
        stamped = self._folder.stamped["backdoor"]
        for name, row in section.findings.items():
            given = stamped[row.scenario].get(name) if row.scenario != "scan" else None
            # Each scan finds its own trigger. A picture counts by its digest, wherever it lies.
            terms = (_terms(given), given.get("image")) if given else object()
            right = None
            if row.images and section.metric == "accuracy":
                table = self._table(layout.TRIGGER_SET, name=name)
                right = self._right(table, table["label"] != table["target"])
            figure = Figure(
                f"γ3 {name}", row, "gamma3", (terms, row.scenario, section.metric), right
            )
            yield f"backdoor.triggers.{name}.gamma3", figure


def _terms(settings: dict[str, Any]) -> dict[str, Any]:
    method = settings["method"].rpartition(":")[2].partition("@")[0]
    return {k: v for k, v in settings.items() if k not in NO_EFFECT} | {"method": method}
