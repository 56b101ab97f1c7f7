"""Whether another model can judge the pairs of the one under test."""

from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.models.card import ModelCard
from trigamma.models.classifier import Classifier
from trigamma.preflight.behaviour import count_outputs


def check_other(
    model: Classifier, card: ModelCard, examples: Dataset, outputs: int, multilabel: bool
) -> None:
    """It must take the same pixels, since resizing would change an attack image, and classes."""
    size, (height, width, _) = card.input.size, examples.shape
    if size and size != (height, width):
        raise InputError(
            f"it takes {size[0]}×{size[1]} images, but the pairs are {height}×{width}; "
            "give it that `input_size`"
        )
    if (own := count_outputs(model, examples)) != outputs or model.multilabel != multilabel:
        raise InputError(
            f"it has {own} outputs and the model under test has {outputs}; both need the same "
            "`task` and the same classes, in the same order"
        )
