"""What every form of data set is reduced to before its images are decoded."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from trigamma.data.images import Stored
from trigamma.data.labels import GivenLabels

T = TypeVar("T")


@dataclass(frozen=True)
class Listing:
    """Where each image is, and its label as given."""

    origins: list[str]
    labels: GivenLabels | None
    images: Callable[[Sequence[int]], Iterable[Stored]]
    """The images at some ascending positions, a few in memory at a time."""


def pick(items: Iterable[T], positions: Iterable[int]) -> Iterator[T]:
    """The items at ascending positions of a stream."""
    numbered = enumerate(items)
    for wanted in positions:
        yield next(item for position, item in numbered if position == wanted)
