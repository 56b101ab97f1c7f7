"""Whether clean accuracy is what a correctly configured model would give."""

import math

import numpy as np

from trigamma.data.dataset import Labels, same_labels
from trigamma.errors import InputError

SHORTFALL = 0.02
LEAST_KAPPA = 0.15
"""Cohen's kappa: how much of the way from chance to perfect a model must get."""
CAUSES = """Likely causes:
  normalisation: `model.mean` and `model.std` are not those of training (`trigamma init` tries \
the common ones)
  class order: list `data.classes` in the order of the model's outputs
  channel order: a model trained on OpenCV's images needs `model.channel_order: bgr`
  input size: `model.input_size`, `resize` or `crop` are not those of training"""


def check_accuracy(
    labels: Labels, predictions: Labels, classes: list[str], expected: float | None
) -> float:
    """Clean accuracy, unless it is near chance, short of `expected`, or the classes are mixed."""
    right = same_labels(labels, predictions)
    accuracy, count = float(right.mean()), len(right)
    stated = f"clean accuracy is {accuracy:.1%} ({right.sum()} of {count})"
    if expected is not None:
        # Three standard errors, so that a small test set does not stop a sound model.
        if accuracy < expected - SHORTFALL - 3 * math.sqrt(expected * (1 - expected) / count):
            raise InputError(f"{stated}, well short of the expected {expected:.1%}. {CAUSES}")
        if right.any():
            return accuracy
    mend = "If this is the model's real accuracy, state it as `model.expected_accuracy`."
    if labels.ndim == 1 and (swap := _swapped_classes(labels, predictions)):
        pairs = ", ".join(f"'{classes[a]}' as '{classes[b]}'" for a, b in swap[:4])
        raise InputError(
            f"{stated}, and the model regularly takes {pairs}. The labels are probably not in the "
            f"order of the model's outputs: list that order as `data.classes`. {mend}"
        )
    # Whole label sets rarely match, so a multi-label model is held to chance label by label.
    agreement = float(np.mean(labels == predictions))
    pairs_of_columns = zip(np.atleast_2d(labels.T), np.atleast_2d(predictions.T), strict=True)
    chance = float(np.mean([_chance(*columns) for columns in pairs_of_columns]))
    # With one class in the data, always being right is all that chance can mean.
    if not right.any() or (chance < 1 and (agreement - chance) / (1 - chance) < LEAST_KAPPA):
        raise InputError(f"{stated}, which is near chance ({chance:.1%}). {CAUSES}\n{mend}")
    return accuracy


def _chance(labels: Labels, predictions: Labels) -> float:
    """The accuracy of these predictions if they had nothing to do with the images."""
    _, codes = np.unique(np.concatenate([labels, predictions]), return_inverse=True)
    truth, guesses = (np.bincount(c, minlength=codes.max() + 1) for c in np.split(codes, 2))
    return float(truth @ guesses) / len(labels) ** 2


def _swapped_classes(labels: Labels, predictions: Labels) -> list[tuple[int, int]]:
    """Classes that nearly always go to another class, which does not claim its own images."""
    usual = {}
    for label in np.unique(labels):
        votes = np.bincount(predictions[labels == label])
        if votes.sum() >= 5 and votes.max() >= 0.6 * votes.sum():
            usual[int(label)] = int(votes.argmax())
    moved = {label: taken for label, taken in usual.items() if label != taken}
    swapped = [(label, taken) for label, taken in moved.items() if taken in moved]
    # Among hundreds of classes, a few near-twins are confused by any model.
    return swapped if len(swapped) >= max(2, 0.05 * len(usual)) else []
