"""The generator of generative poisoning."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WIDTH = 16


class Autoencoder(nn.Module):
    """From an image of any size, and the label that it will carry, to a poison."""

    def __init__(self, channels: int, classes: int, radius: int) -> None:
        super().__init__()
        self.radius = radius
        self.encoder = nn.Sequential(
            nn.Conv2d(channels, WIDTH, 4, 2, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(WIDTH, 2 * WIDTH, 4, 2, 1),
        )
        self.label = nn.Embedding(classes, 2 * WIDTH)
        self.decoder = nn.Sequential(
            nn.GroupNorm(1, 2 * WIDTH),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * WIDTH, 2 * WIDTH, 3, 1, 1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * WIDTH, 16 * channels, 3, 1, 1),
            nn.PixelShuffle(4),
        )
        self.to(memory_format=torch.channels_last)

    def forward(self, levels: Tensor, labels: Tensor) -> Tensor:
        """Valid images within `radius` levels of the given ones."""
        height, width = levels.shape[2:]
        padded = F.pad(levels / 127.5 - 1, (0, -width % 4, 0, -height % 4))
        code = self.encoder(padded) + 0.1 * self.label(labels)[:, :, None, None]
        change = self.decoder(code)[:, :, :height, :width].tanh()
        return (levels + self.radius * change).clamp(0, 255)
