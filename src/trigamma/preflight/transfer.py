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
    if card.input.size not in (None, examples.shape[:2]):
        raise InputError(
            "it takes {}×{} images, but the pairs are {}×{}; give it that `input_size`".format(
                *card.input.size or (), *examples.shape
            )
        )
    if (own := count_outputs(model, examples)) != outputs or model.multilabel != multilabel:
        raise InputError(
            f"it has {own} outputs and the model under test has {outputs}; both need the same "
            "`task` and the same classes, in the same order"
        )
