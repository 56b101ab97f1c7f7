"""The one judge. Attacks propose images; this decides what they achieved."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trigamma.adversarial.budget import SLACK, Budget
from trigamma.data.dataset import Dataset, Labels, Pixels, same_labels
from trigamma.data.distances import norms
from trigamma.models.classifier import Classifier


class Verdicts(NamedTuple):
    """The outcome of each <original, attack> pair."""

    predictions: Labels
    resisted: NDArray[np.bool_]


def judge(model: Classifier, seeds: Dataset, images: Pixels, budget: Budget) -> Verdicts:
    """Check the budget, and ask the untouched model about the 8-bit images (clause 5.3.3 c).

    An image over budget is a fault in the method, and counts for neither side.
    """
    distance = norms(seeds.pixels, images)[budget.norm].max()
    if distance > budget.epsilon + SLACK:
        raise RuntimeError(f"the attack made an image at distance {distance:g}, beyond {budget}")
    predictions = model.predict(images)
    return Verdicts(predictions, same_labels(predictions, seeds.labels))
