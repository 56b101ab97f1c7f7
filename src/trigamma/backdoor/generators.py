"""The two networks of the input-aware trigger."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WORKING_SIDE = 64
"""Larger images are shrunk to this on the way in, and the trigger is enlarged on the way out."""


class Generator(nn.Sequential):
    """An encoder and decoder, from images in levels to a picture in [0, 1] of the same size."""

    def __init__(self, channels: int, outputs: int) -> None:
        layers: list[nn.Module] = []
        for before, after in ((channels, 16), (16, 32)):
            layers += [nn.Conv2d(before, after, 3, 2, 1), nn.GroupNorm(4, after), nn.ReLU()]
        layers += [nn.ConvTranspose2d(32, 16, 4, 2, 1), nn.GroupNorm(4, 16), nn.ReLU()]
        super().__init__(*layers, nn.ConvTranspose2d(16, outputs, 4, 2, 1))

    def forward(self, levels: Tensor) -> Tensor:
        sides = levels.shape[2:]
        inputs = levels / 127.5 - 1
        if max(sides) > WORKING_SIDE:
            inputs = F.adaptive_avg_pool2d(inputs, WORKING_SIDE)
        outputs = super().forward(inputs)
        return (outputs if outputs.shape[2:] == sides else F.interpolate(outputs, sides)).sigmoid()


class TriggerGenerator(nn.Module):
    """A mask and a pattern for each image."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.masks = Generator(channels, 1)
        self.patterns = Generator(channels, channels)

    def mask(self, levels: Tensor) -> Tensor:
        """Nearly 0 or 1 everywhere."""
        return torch.sigmoid(20 * (self.masks(levels) - 0.5))

    def forward(self, levels: Tensor, sources: Tensor) -> tuple[Tensor, Tensor]:
        """Images under the triggers of `sources`, and the patterns of those."""
        patterns = self.patterns(sources)
        return torch.lerp(levels.float(), 255 * patterns, self.mask(sources)), patterns


def sameness(images: Tensor, outputs: Tensor) -> Tensor:
    """The diversity loss: how much more neighbours in a batch differ than their outputs do."""

    def distance(values: Tensor) -> Tensor:
        return ((values - values.roll(1, 0)).square().mean((1, 2, 3)) + 1e-6).sqrt()

    return (distance(images / 255) / distance(outputs)).mean()
