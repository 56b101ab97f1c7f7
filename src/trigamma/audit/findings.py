"""What an audit found."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class Findings:
    """A fault is an error in the folder. A gap is a check that could not be made."""

    faults: dict[tuple[str, str], None] = field(default_factory=dict)
    """The place and the fault, each once and in order."""
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def fault(self, place: str, what: str) -> None:
        """Something is wrong with a file."""
        self.faults[place, what] = None

    def note(self, text: str) -> None:
        """Something that a reader should know, and that is no fault."""
        if text not in self.notes:
            self.notes.append(text)

    def gap(self, text: str) -> None:
        """A check could not be made."""
        if text not in self.gaps:
            self.gaps.append(text)

    def rows(self, place: str, wrong: NDArray[np.bool_], ids: NDArray[Any], what: str) -> None:
        """A fault if any row is `wrong`, naming the first."""
        if wrong.any():
            first = int(wrong.argmax())
            more = f", and {wrong.sum() - 1} more" if wrong.sum() > 1 else ""
            self.fault(place, f"{what} (row {first}, sample_id {ids[first]}{more})")

    @contextmanager
    def reading(self, place: str) -> Iterator[None]:
        """A damaged file can break a check in any way, which must not hide the other files."""
        try:
            yield
        except Exception as error:
            self.fault(place, f"cannot be checked: {type(error).__name__}: {error}")
