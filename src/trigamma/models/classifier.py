"""The wrapper through which everything sees a model."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from trigamma.data.dataset import Labels, Pixels
from trigamma.errors import InputError
from trigamma.models.hardware import pixel_batch
from trigamma.models.tensors import to_tensor


class Classifier(nn.Module):
    """Takes N × C × H × W pixels in levels from 0 to 255, and gives N × K logits.

    Normalisation exists only in here.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        network: nn.Module,
        mean: Sequence[float] = (0.0,),
        std: Sequence[float] = (1.0,),
        multilabel: bool = False,
    ) -> None:
        super().__init__()
        self.network = network
        self.multilabel = multilabel
        self.memory_format = torch.contiguous_format
        self.register_buffer("mean", torch.tensor(mean).float().view(-1, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).float().view(-1, 1, 1), persistent=False)

    @property
    def device(self) -> torch.device:
        """Where the model computes."""
        return self.mean.device

    def normalise(self, levels: Tensor) -> Tensor:
        """What the network itself takes."""
        return (levels / 255 - self.mean) / self.std

    def logits(self, inputs: Tensor) -> Tensor:
        """Scores of normalised inputs."""
        return self.network(inputs.contiguous(memory_format=self.memory_format))

    def forward(self, levels: Tensor) -> Tensor:
        """Scores that carry gradients, where the network gives any."""
        return self.logits(self.normalise(levels))

    def gives_gradients(self, examples: Pixels) -> bool:
        """Whether scores can be differentiated with respect to pixels."""
        levels = to_tensor(examples, self.device).float().requires_grad_()
        with torch.enable_grad():
            scores = self(levels)
            return (
                scores.requires_grad
                and torch.autograd.grad(scores.sum(), levels, allow_unused=True)[0] is not None
            )

    @torch.no_grad()
    def score(self, pixels: Pixels) -> NDArray[np.float32]:
        """The delivered model's own scores of stored images. Every verdict comes from here."""
        size = pixel_batch(pixels.shape[1:], self.device)
        starts = range(0, len(pixels), size)
        scores = torch.cat([self(to_tensor(pixels[i : i + size], self.device)) for i in starts])
        if scores.isnan().any():
            raise InputError("the model's output is NaN, so it has no prediction to judge")
        return scores.float().cpu().numpy()

    def decide(self, scores: NDArray[np.float32]) -> Labels:
        """The class, or the set of classes, that scores stand for."""
        return scores > 0 if self.multilabel else scores.argmax(axis=1)

    def predict(self, pixels: Pixels) -> Labels:
        """The delivered model's own predictions for stored images."""
        return self.decide(self.score(pixels))
