"""What is learnt of a model when it is first loaded."""

from trigamma.config.fields import Settings
from trigamma.data.spec import InputSpec


class ModelCard(Settings):
    """The config's statements about a model, completed by the model's own."""

    input: InputSpec
    mean: list[float]
    std: list[float]
    parameters: int
    trainable: bool = True
    """Whether a copy can be trained, which poisoning and implanting need."""
    revision: str | None = None
    """The commit of a model from the Hugging Face hub."""
    gradient_fault: str | None = None
    """Why an ONNX model gives no gradients, where that is known without any image."""
