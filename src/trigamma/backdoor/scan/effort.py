"""How hard the scan searches. `verdict` is calibrated for these figures and no others."""

from typing import NamedTuple


class Stage(NamedTuple):
    """The most triggers of each form under search, their updates, and the images in each."""

    triggers: int
    steps: int
    batch: int


NARROWING = Stage(100, 20, 3)
"""Run where there are more classes than the search takes. Past 100, classes share a trigger."""
SEARCH = Stage(10, 40, 10)
MEASURED_IMAGES = 32
AMPLIFICATIONS = (0, 1, 2)
FORMS = 2


def passes(classes: int) -> int:
    """Images that go forward or backward through the model. They stop growing at 100 classes."""
    stages = [SEARCH, NARROWING] if classes > SEARCH.triggers else [SEARCH]
    searching = sum(
        2 * min(classes, stage.triggers) * stage.steps * stage.batch for stage in stages
    )
    measuring = min(classes, SEARCH.triggers) * MEASURED_IMAGES * len(AMPLIFICATIONS)
    return FORMS * searching + measuring
