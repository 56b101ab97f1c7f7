"""A trigger that the user supplies as a picture."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field

from trigamma.backdoor.trigger import Overlay, Trigger, to_levels
from trigamma.config.fields import InputPath, Share
from trigamma.data.dataset import Pixels, Shape
from trigamma.errors import InputError
from trigamma.phrases import Phrase


class Picture(Overlay):
    """Clause 5.5.3 b: a backdoor whose trigger is known."""

    title = Phrase("Supplied trigger", "已知触发器")
    description = Phrase(
        "The supplied picture is pasted through its alpha channel, blended in, or added.",
        "将所提供的触发器图像按其透明通道粘贴、混合或叠加到测试图像上。",
    )

    image: InputPath = Field(description="The trigger, at the model's input size.")
    apply: Literal["paste", "blend", "add"] = Field("paste", description="How it is applied.")
    alpha: Share = Field(0.1, description="The picture's opacity when it is blended.")

    def overlay(self, shape: Shape) -> tuple[Pixels, NDArray[np.float32]]:
        try:
            with Image.open(self.image) as file:
                picture = file.convert("RGBA")
        except OSError as error:
            raise InputError(f"{self.image} cannot be read as an image: {error}") from None
        if (picture.height, picture.width) != shape[:2]:
            raise InputError(
                f"{self.image} is {picture.height}×{picture.width}, but the model's input is "
                f"{shape[0]}×{shape[1]}; draw the trigger in place on a transparent image that size"
            )
        opacity = np.asarray(picture, np.float32)[..., 3:] / 255
        colours = np.atleast_3d(np.asarray(picture.convert("L" if shape[2] == 1 else "RGB")))
        if self.apply == "paste" and opacity.min() == 1:
            raise InputError(
                f"{self.image} has no transparent part, so pasting it would hide every image; "
                "give it an alpha channel, or write `apply: blend` or `apply: add`"
            )
        return colours, (opacity * (self.alpha if self.apply == "blend" else 1)).astype(np.float32)

    def stamp(self, pixels: Pixels) -> Pixels:
        if self.apply != "add":
            return super().stamp(pixels)
        picture, opacity = self.overlay((pixels.shape[1], pixels.shape[2], pixels.shape[3]))
        return to_levels(pixels + picture * opacity)

    def neutral(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        return (Trigger if self.apply == "add" else Overlay).neutral(self, pixels, rng)
