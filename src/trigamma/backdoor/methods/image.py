"""A trigger that the user supplies as a picture."""

from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from trigamma.backdoor.stamping import place, scrambled, to_levels
from trigamma.backdoor.trigger import Overlay
from trigamma.config.fields import Index, InputPath, Share
from trigamma.data.dataset import Pixels, Shape, shape_of
from trigamma.data.images import read_alpha, read_image
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError
from trigamma.phrases import Phrase


class Picture(Overlay):
    """Clause 5.5.3 b: a backdoor whose trigger is known."""

    title = Phrase("Supplied trigger", "已知触发器")
    description = Phrase(
        "The supplied picture is pasted through its alpha channel, blended in, or added.",
        "将所提供的触发器图像按其透明通道粘贴、混合或叠加到测试图像上。",
    )

    image: InputPath = Field(description="The trigger. It is never resampled.")
    apply: Literal["paste", "blend", "add"] = Field("paste", description="How it is applied.")
    alpha: Share | None = Field(None, description="For `blend`: the opacity. Default: 0.1.")
    zero: Index | None = Field(
        None, description="For `add`: the level that adds nothing, 128 for a signed pattern."
    )
    mask: InputPath | None = Field(
        None, description="White where the picture applies, in place of an alpha channel."
    )
    position: tuple[Share, Share] | None = Field(
        None, description="For a small picture: [0, 0] is the top left, [1, 1] the bottom right."
    )

    @model_validator(mode="after")
    def _refuse_unused(self) -> Self:
        for key, use in (("alpha", "blend"), ("zero", "add")):
            if getattr(self, key) is not None and self.apply != use:
                raise ValueError(f"`{key}` has no effect without `apply: {use}`")
        return self

    def overlay(self, shape: Shape) -> tuple[Pixels, NDArray[np.float32]]:
        colours = read_image(self.image, InputSpec(channels=1 if shape[2] == 1 else 3))
        sides = colours.shape[:2]
        cover = (
            read_image(self.mask, InputSpec(channels=1)) if self.mask else read_alpha(self.image)
        )
        if cover.shape[:2] != sides:
            raise InputError(f"{self.mask} is not the size of {self.image}; make them the same")
        fits = self.position is not None and sides[0] <= shape[0] and sides[1] <= shape[1]
        if sides != shape[:2] and not fits:
            raise InputError(
                f"{self.image} is {sides[0]}×{sides[1]}, but the model's input is "
                f"{shape[0]}×{shape[1]}; save it at that size, or give a smaller one a `position`"
            )
        picture, opacity = np.zeros(shape, np.uint8), np.zeros((*shape[:2], 1), np.float32)
        where = place(sides, shape, self.position or (0, 0))
        picture[where], opacity[where] = colours, cover / 255
        if self.apply == "paste" and opacity.min() == 1:
            raise InputError(
                f"{self.image} has no transparent part, so pasting it would hide every image; "
                "give it an alpha channel or a `mask`, or write `apply: blend` or `apply: add`"
            )
        if self.apply == "blend":
            opacity *= 0.1 if self.alpha is None else self.alpha
        return picture, opacity

    def stamp(self, pixels: Pixels) -> Pixels:
        if self.apply != "add":
            return super().stamp(pixels)
        picture, opacity = self.overlay(shape_of(pixels))
        return to_levels(pixels + (picture.astype(np.float32) - (self.zero or 0)) * opacity)

    def neutral(self, pixels: Pixels, rng: np.random.Generator) -> Pixels:
        if self.apply != "add":
            return super().neutral(pixels, rng)
        return scrambled(pixels, self.stamp(pixels), rng)
