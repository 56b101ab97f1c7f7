"""A finished output folder, which may have been moved, and may come from anyone."""

import json
import os
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from trigamma import layout
from trigamma.digests import SOURCE_ROOT, Digests
from trigamma.errors import InputError
from trigamma.results import Results
from trigamma.tables import FORMAT, read_record


@dataclass(frozen=True)
class Folder(Results):
    """`top` is the folder that the user named. A hardened model's lies inside it."""

    top: Path

    @classmethod
    def open(cls, path: Path) -> "Folder":
        """Refuse what is no output folder, or is in a format from the future."""
        root = path.resolve()
        if not any(
            (root / name).is_file() for name in (layout.SCORES, layout.SUMMARY, layout.CARD)
        ):
            raise InputError(f"{path} holds no results; name the `output` folder of a run")
        try:
            written = int(read_record(root / layout.SCORES)["format"])
        except (OSError, ValueError, KeyError, TypeError):
            # That is for the checks to report.
            return cls(root, root)
        if written > FORMAT:
            raise InputError(
                f"{path} is in format {written}, and this version reads up to {FORMAT}; "
                "upgrade trigamma"
            )
        return cls(root, root)

    def place(self, file: str) -> str:
        """How a fault names a file."""
        return os.path.relpath(self.root / file, self.top)

    @cached_property
    def record(self) -> dict[str, Any]:
        """Of the scores, whose `files` are all the evidence."""
        return read_record(self.path(layout.SCORES))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """As stored."""
        return json.loads(self.path(layout.SUMMARY).read_bytes())

    @property
    def stamped(self) -> dict[str, Any]:
        """The config, with a digest in place of each file and piece of code."""
        return self.record["stamp"]["settings"]["config"]

    @property
    def same_code(self) -> bool:
        """Whether this installation scores with the very code that scored the folder."""
        return self.record["stamp"]["code"] == _scoring_code()


@cache
def _scoring_code() -> str:
    return Digests().code(SOURCE_ROOT / "trigamma" / "steps" / "aggregate_scores.py")
