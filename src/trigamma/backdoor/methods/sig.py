"""The sinusoidal signal."""

import numpy as np
from pydantic import Field

from trigamma.backdoor.stamping import to_levels
from trigamma.backdoor.trigger import Poisoned
from trigamma.config.fields import Positive, Share
from trigamma.data.dataset import Pixels
from trigamma.phrases import Phrase


class Sig(Poisoned):
    """Barni et al., "A New Backdoor Attack in CNNs by Training Set Corruption", 2019. A.3 c."""

    title = Phrase("SIG", "SIG 正弦信号触发器")
    description = Phrase(
        "Faint upright sine stripes are added to the whole image (Barni et al., 2019). The paper "
        "changes no label, which here is the setting clean_label.",
        "在整幅图像上叠加微弱的竖直正弦条纹（Barni 等，2019）。原文不改动标签，对应此处的 "
        "clean_label 参数。",
    )

    amplitude: Share = Field(20 / 255, description="The stripes' height on the [0, 1] scale.")
    frequency: Positive | None = Field(
        None, description="Stripes across the image. Default: 6, or one in 4 pixels if fewer."
    )
    training_amplitude: Share | None = Field(
        None, description="For an implant: a fainter amplitude for the poisoned images."
    )

    def stamp(self, pixels: Pixels) -> Pixels:
        return self._striped(pixels, self.amplitude)

    def stamp_to_train(self, pixels: Pixels) -> Pixels:
        return self._striped(pixels, self.training_amplitude or self.amplitude)

    def _striped(self, pixels: Pixels, amplitude: float) -> Pixels:
        width = pixels.shape[2]
        turns = np.arange(1, width + 1, dtype=np.float32) * (self.frequency or min(6, width / 4))
        return to_levels(pixels + 255 * amplitude * np.sin(2 * np.pi * turns / width)[:, None])
