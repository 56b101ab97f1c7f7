"""The wrapper through which everything sees a model."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from trigamma.data.dataset import Labels, Pixels
from trigamma.errors import InputError
from trigamma.models.exported import Exported
from trigamma.models.hardware import in_batches, pixel_batch
from trigamma.models.outputs import Reader
from trigamma.models.tensors import to_tensor


class _ViewsMayCopy(TorchFunctionMode):
    """`.view` refuses to flatten channels-last memory. `.reshape` copies it instead."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.view and not kwargs and not isinstance(args[1], torch.dtype):
            func = Tensor.reshape
        return func(*args, **kwargs or {})


class Classifier(nn.Module):
    """Takes N × C × H × W pixels in levels from 0 to 255, and gives N × K logits.

    Normalisation exists only in here. Pixels, `mean` and `std` are in RGB order, whatever order
    the network takes.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        network: nn.Module,
        mean: Sequence[float] = (0.0,),
        std: Sequence[float] = (1.0,),
        multilabel: bool = False,
        *,
        reader: Reader | None = None,
        bgr: bool = False,
    ) -> None:
        super().__init__()
        self.network = network
        self.multilabel = multilabel
        self.reader = reader or Reader(multilabel)
        self.bgr = bgr
        self.memory_format = torch.contiguous_format
        self.views_may_copy = False
        self.register_buffer("mean", torch.tensor(mean).float().view(-1, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).float().view(-1, 1, 1), persistent=False)

    @property
    def device(self) -> torch.device:
        """Where the model computes."""
        return self.mean.device

    def normalise(self, levels: Tensor) -> Tensor:
        """What `logits` takes."""
        return (levels / 255 - self.mean) / self.std

    def logits(self, inputs: Tensor) -> Tensor:
        """Scores of normalised inputs."""
        return self._read(self.network, inputs)

    def _read(self, network: Callable[[Tensor], Any], inputs: Tensor) -> Tensor:
        # A copy, since a network may change its input in place.
        inputs = (inputs.flip(1) if self.bgr else inputs).clone(memory_format=self.memory_format)
        with _ViewsMayCopy() if self.views_may_copy else nullcontext():
            return self.reader(network, inputs, self.training)

    def forward(self, levels: Tensor) -> Tensor:
        """Scores that carry gradients, where the network gives any."""
        return self.logits(self.normalise(levels))

    def gives_gradients(self, examples: Pixels) -> bool:
        """Whether the scores of any of the first few images have a gradient other than zero."""
        return any(self._has_gradient(image[None]) for image in examples[:16])

    def _has_gradient(self, examples: Pixels) -> bool:
        levels = to_tensor(examples, self.device).float().requires_grad_()
        with torch.enable_grad():
            try:
                [gradient] = torch.autograd.grad(self(levels).max(1).values.sum(), levels)
            except torch.OutOfMemoryError:
                raise
            except RuntimeError:
                # Such as a detached input, a step in NumPy, or an operator with no derivative.
                # A model that cannot run at all fails again here.
                self.score(examples)
                return False
        return bool(gradient.any())

    @torch.no_grad()
    def score(self, pixels: Pixels) -> NDArray[np.float32]:
        """The delivered model's own scores of stored images. Every verdict comes from here."""
        size = pixel_batch(pixels.shape[1:], self.device)
        judge = self.network.judge if isinstance(self.network, Exported) else self.network

        def read(part: slice) -> Tensor:
            return self._read(judge, self.normalise(to_tensor(pixels[part], self.device)))

        scores = torch.cat(in_batches(len(pixels), size, read)[0])
        if scores.isnan().any():
            raise InputError("the model's output is NaN, so it has no prediction to judge")
        return scores.cpu().numpy()

    def decide(self, scores: NDArray[np.float32]) -> Labels:
        """The class, or the set of classes, that scores stand for."""
        return scores > 0 if self.multilabel else scores.argmax(axis=1)

    def predict(self, pixels: Pixels) -> Labels:
        """The delivered model's own predictions for stored images."""
        return self.decide(self.score(pixels))
