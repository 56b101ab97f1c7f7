"""What a model asks of its data."""

from typing import Literal, Self

from trigamma.config.fields import Settings


class InputSpec(Settings):
    """How images and labels are brought to a model. What is None follows from the data."""

    channels: Literal[1, 3] | None = None
    size: tuple[int, int] | None = None
    """Height and width at the model's input. An image of this size is never resampled."""
    resize: int | tuple[int, int] | None = None
    """Before a centre crop to `size`: the shorter side, or height and width. None is `size`."""
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"] = "bilinear"
    classes: list[list[str]] | None = None
    """For each output, the names that it goes by. The first is the one shown."""
    multilabel: bool = False
    labelled: bool = True
    """False for a detector or a segmenter: no label is needed, and every image gets -1."""

    def with_classes(self, names: list[str] | None) -> Self:
        """With `data.classes`, where given, in place of the model's own."""
        return self.model_copy(update={"classes": [[name] for name in names]}) if names else self
