"""The stored images through the models again."""

from __future__ import annotations

import platform
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from trigamma import layout
from trigamma.audit.findings import Findings
from trigamma.audit.folder import Folder
from trigamma.audit.samples import OF_COPIES, WHOLE_TEST_SET, is_one_of, verdict_tables
from trigamma.audit.sources import Keys, Sources
from trigamma.backdoor.trigger import InLoop
from trigamma.config.model import ModelSource
from trigamma.data import png
from trigamma.data.dataset import Labels, Pixels, same_labels
from trigamma.digests import Digests
from trigamma.errors import InputError
from trigamma.evaluation import Evaluation
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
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
        self._folder, self._config, self._sources = folder, config, sources
        self._findings, self._device = findings, device
        self._open: Callable[[Keys, Path | None], Classifier] = lru_cache(2)(self._load)

    def run(self) -> None:
        """A model that cannot be had leaves a gap, and the rest is still replayed."""
        trained = self._folder.path(layout.MODEL_WEIGHTS) if self._config.makes_weights else None
        for file, table in verdict_tables(self._folder, self._findings):
            keys: Keys = ("model",)
            if is_one_of(file, layout.TRANSFER):
                keys = ("adversarial", "transfer", PurePath(file).stem)
            with self._findings.reading(self._folder.place(file)):
                try:
                    model = self._open(keys, trained if keys == ("model",) else None)
                except InputError as error:
                    if (gap := f"Images were not replayed: {error}") not in self._findings.gaps:
                        self._findings.gaps.append(gap)
                    continue
                self._table(file, table, model)

    def _load(self, keys: Keys, trained: Path | None) -> Classifier:
        stored, stamped = (
            self._config.model.source,
            self._folder.record["stamp"]["settings"]["config"],
        )
        for key in keys:
            stamped = stamped[key]
        if keys != ("model",):
            assert self._config.adversarial
            stored = self._config.adversarial.transfer[keys[-1]]
        if stamped["revision"]:
            stored = stored.model_copy(update={"revision": stamped["revision"]})
        source = self._sources.source(self._folder, stored, keys)
        self._check_identity(source, stamped)
        subject = Subject(source=source, device=self._device, threads=self._config.threads)
        return subject.open(trained)

    def _check_identity(self, source: ModelSource, stamped: dict[str, Any]) -> None:
        found, mend = Digests().dump(source), "supply those with --config, or --model and --weights"
        if found["weights"] != stamped["weights"]:
            raise InputError(f"{source.weights} is not the checkpoint that was tested; {mend}")
        if found["architecture"] == stamped["architecture"]:
            return
        # A library's version follows the space, and the digest of code depends on Python's.
        python = self._folder.record["machine"]["python"].split(".")[:2]
        other_python = source.form.kind == "code" and python != [
            *platform.python_version_tuple()[:2]
        ]
        if (
            found["architecture"].split()[0] != stamped["architecture"].split()[0]
            and not other_python
        ):
            raise InputError(
                f"{source.architecture} is not the code or file that was tested; {mend}"
            )
        self._findings.note("The model was built with other versions of Python or its library.")

    def _table(self, file: str, table: Table, model: Classifier) -> None:
        folder, pixels = self._folder, self._folder.pixels()
        if is_one_of(file, *OF_COPIES) and table.facts["diverged"]:
            self._check_chance(file, table)
            return
        copy = self._copy(file)
        tested = self._open(("model",), copy) if copy else model
        faults: dict[str, list[NDArray[np.bool_]]] = {}
        for piece, images in self._pieces(file, table):
            originals, columns = pixels[piece["sample_id"]], piece.rows.column_names
            if not self._config.model.classifies:
                faults.setdefault("failed", []).append(self._dense(piece, images, model))
            asked = {
                "": (tested, originals if images is None else images),
                "clean_": (tested, originals),
                "delivered_": (model, images),
            }
            for prefix, (judge, shown) in asked.items():
                if f"{prefix}prediction" in columns or (
                    self._config.model.classifies and not prefix
                ):
                    wrong = self._differs(piece, prefix, judge, judge.score(shown))
                    faults.setdefault(f"{prefix}prediction", []).append(wrong)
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
        from trigamma.steps.generate_mutants import oracle_for

        assert self._config.coverage
        test = open_data(self._folder.path(layout.DATA, split="test"))
        oracle = oracle_for(self._config.model.task, model, test, self._config.coverage)
        found = oracle.compare(piece["sample_id"].tolist(), model.score(images))
        borderline = np.abs(found["iou"] - self._config.coverage.iou) < DRIFT / 10
        return (found["failed"] != piece["failed"]) & ~borderline
