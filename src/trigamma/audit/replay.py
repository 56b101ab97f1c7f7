"""The stored images through the models again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from trigamma import layout
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.audit.models import open_model
from trigamma.audit.sources import MODEL, Sources
from trigamma.audit.verdicts import OF_COPIES, WHOLE_TEST_SET, is_one_of, verdict_tables
from trigamma.backdoor.trigger import InLoop
from trigamma.data import png
from trigamma.data.dataset import Labels, Pixels, same_labels
from trigamma.errors import InputError
from trigamma.evaluation import Evaluation
from trigamma.steps.stored import open_data
from trigamma.tables import Table

if TYPE_CHECKING:
    from trigamma.models.classifier import Classifier

TIE = 1e-4
"""Other hardware may reorder two scores this close, as a share of the image's largest."""
DRIFT = 0.02
"""And it may move a score by this share, which is far more than it ever should."""


class Replay:
    """Every table that holds a model's answers, with the model that gave them."""

    def __init__(
        self, folder: Folder, config: Evaluation, sources: Sources, findings: Findings, device: str
    ) -> None:
        self._folder, self._config, self._findings = folder, config, findings
        # The model under test, and the copy that is in hand.
        self._open = lru_cache(2)(partial(open_model, folder, config, sources, findings, device))

    def run(self) -> None:
        """A model that cannot be had leaves a gap, and the rest is still replayed."""
        trained = self._folder.path(layout.MODEL_WEIGHTS) if self._config.makes_weights else None
        for file, table in verdict_tables(self._folder, self._findings):
            keys, weights = MODEL, trained
            if is_one_of(file, layout.TRANSFER):
                keys, weights = ("adversarial", "transfer", PurePath(file).stem), None
            with self._findings.reading(self._folder.place(file)):
                try:
                    model = self._open(keys, weights)
                except InputError as error:
                    self._findings.gap(f"Images were not replayed: {error}")
                    continue
                self._table(file, table, model)

    def _table(self, file: str, table: Table, model: Classifier) -> None:
        folder, pixels = self._folder, self._folder.pixels()
        if is_one_of(file, *OF_COPIES) and table.facts["diverged"]:
            self._check_chance(file, table)
            return
        copy = self._copy(file)
        tested = self._open(MODEL, copy) if copy else model
        classifies = self._config.model.classifies
        faults = defaultdict[str, list[NDArray[np.bool_]]](list)
        for piece, images in self._pieces(file, table):
            originals = pixels[piece["sample_id"]]
            if not classifies:
                faults["failed"].append(self._dense(piece, images, model))
            asked = {
                "": (tested, originals if images is None else images),
                "clean_": (tested, originals),
                "delivered_": (model, images),
            }
            for prefix, (judge, shown) in asked.items():
                # A classifier's table cannot escape the replay by dropping `prediction`.
                if f"{prefix}prediction" in piece.rows.column_names or (classifies and not prefix):
                    wrong = self._differs(piece, prefix, judge, judge.score(shown))
                    faults[f"{prefix}prediction"].append(wrong)
            self._findings.counts["replayed"] += len(piece)
        for key, parts in faults.items():
            what = f"the model does not give the stored `{key}`"
            self._findings.rows(folder.place(file), np.concatenate(parts), table["sample_id"], what)

    def _copy(self, file: str) -> Path | None:
        """The weights of the copy that a table is of. The settings say so, never the table."""
        beside, settings = (self._folder.root / file).parent, self._config.backdoor
        if is_one_of(file, *OF_COPIES):
            return beside / PurePath(layout.CONTROL_WEIGHTS).name
        if is_one_of(file, layout.TRIGGER_SET) and settings and beside.name in settings.implant:
            jointly = isinstance(settings.implant[beside.name], InLoop)
            pattern = layout.JOINT_WEIGHTS if jointly else layout.IMPLANT_WEIGHTS
            return self._folder.path(pattern, name=beside.name)
        return None

    def _check_chance(self, file: str, table: Table) -> None:
        """A copy whose training diverged has no answers to replay, and is scored by guessing."""
        classes, hits = table["scores"].shape[1], (table["label"] == table["prediction"]).sum()
        if hits > len(table) / classes + classes:
            self._findings.fault(self._folder.place(file), "diverged, and yet scores above chance")

    def _pieces(self, file: str, table: Table) -> Iterator[tuple[Table, Any]]:
        """A few rows at a time with their images, or with None for the test images themselves."""
        path = self._folder.root / file
        if is_one_of(file, layout.TRANSFER):
            start = 0
            for name in dict.fromkeys(table["attack"]):
                for pairs in Table.pieces(self._folder.path(layout.PAIRS, name=name), ["image"]):
                    piece = table.part(slice(start, start := start + len(pairs)))
                    yield piece, png.from_column(pairs.rows["image"])
        elif is_one_of(file, *WHOLE_TEST_SET):
            yield from ((piece, None) for piece in Table.pieces(path))
        else:
            yield from ((p, png.from_column(p.rows["image"])) for p in Table.pieces(path))

    def _differs(
        self, piece: Table, prefix: str, model: Classifier, scores: NDArray[np.float32]
    ) -> NDArray[np.bool_]:
        stored: Labels = piece[f"{prefix}prediction"]
        scale = np.abs(np.nan_to_num(scores, posinf=0, neginf=0)).max(axis=1, initial=1)
        changed = ~same_labels(model.decide(scores), stored)
        if stored.ndim == 2:
            gap = np.where((scores > 0) != stored, np.abs(scores), 0).max(axis=1)
        else:
            gap = scores.max(axis=1) - scores[np.arange(len(scores)), stored]
        tied = changed & (gap <= TIE * scale)
        self._findings.counts["ties"] += int(tied.sum())
        if f"{prefix}scores" not in piece.rows.column_names:
            return changed & ~tied
        near = np.isclose(piece[f"{prefix}scores"], scores, rtol=0, atol=DRIFT * scale[:, None])
        return (changed & ~tied) | ~near.all(axis=1)

    def _dense(self, piece: Table, images: Pixels, model: Classifier) -> NDArray[np.bool_]:
        """A detector's or a segmenter's answer is judged against its answer to the seed."""
        from trigamma.coverage.oracle import oracle_for

        assert self._config.coverage
        test = open_data(self._folder.path(layout.DATA, split="test"))
        oracle = oracle_for(self._config.model.task, model, test, self._config.coverage)
        found = oracle.compare(piece["sample_id"].tolist(), model.score(images))
        borderline = np.abs(found["iou"] - self._config.coverage.iou) < DRIFT / 10
        return (found["failed"] != piece["failed"]) & ~borderline
