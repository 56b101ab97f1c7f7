"""How hard the scan searches. `verdict` is calibrated for `FULL` and no other effort."""

from collections.abc import Sequence
from typing import NamedTuple

from trigamma.backdoor.scan.verdict import SIDES


class Stage(NamedTuple):
    """The most triggers of each form under search, their updates, and the images in each."""

    triggers: int
    steps: int
    batch: int


class Effort(NamedTuple):
    """Narrowing runs where there are more classes than the search takes."""

    narrowing: Stage
    search: Stage


FULL = Effort(Stage(100, 20, 3), Stage(10, 40, 10))
LIGHT = Effort(Stage(40, 16, 2), Stage(6, 30, 6))
"""For images too large for a verdict, where each pass is dear as well."""
MEASURED_IMAGES = 32
AMPLIFICATIONS = (0, 1, 2)
FORMS = 2


def suited_to(shape: Sequence[int]) -> Effort:
    """The effort for images of this shape."""
    return FULL if max(shape[:2]) <= SIDES[1] else LIGHT


def passes(shape: Sequence[int], classes: int) -> int:
    """Images that go forward or backward through the model. Many classes add nothing to it."""
    narrowing, search = suited_to(shape)
    stages = [search, narrowing] if classes > search.triggers else [search]
    searching = sum(2 * min(classes, each.triggers) * each.steps * each.batch for each in stages)
    return FORMS * searching + min(classes, search.triggers) * MEASURED_IMAGES * len(AMPLIFICATIONS)
