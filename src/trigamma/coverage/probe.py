"""Step 2: a model with hooks on its layers."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trigamma.coverage.hooks import Hooks, Place, first_tensor
from trigamma.coverage.structure import Site, parse
from trigamma.data.dataset import Pixels
from trigamma.models.classifier import Classifier
from trigamma.models.dense import DenseReader
from trigamma.models.fast import SAME_LAYERS, Accelerated, accelerate
from trigamma.models.hardware import pixel_batch
from trigamma.models.tensors import to_tensor

FORWARD_BATCHES = 4
"""A pass that keeps no activations takes this many of the batches that suit a gradient."""

Reduce = Callable[[Site, Tensor], None]
"""Is shown a batch of one site's maps. They may be overwritten as soon as it returns."""


class _Taps(Hooks):
    def __init__(self, sites: dict[Place, Site], images: int, reduce: Reduce) -> None:
        super().__init__()
        self._sites, self._images, self._reduce = sites, images, reduce
        self._due: dict[tuple[str, int], Site] = {}

    def see(self, operation: str, place: Place | None, args: Any, kwargs: Any, result: Any) -> None:
        if place and (layer := self._sites.get(place)):
            awaited, later = layer.tap
            self._due[awaited, self.counts[awaited] + later] = layer
        if site := self._due.pop((operation, self.counts[operation]), None):
            maps = (args[0] if args else kwargs["input"]) if site.window else first_tensor(result)
            # Where the path depends on the image, a layer that was not parsed so covers nothing.
            if maps is not None and maps.shape == (self._images, *site.shape):
                self._reduce(site, maps)


class Probe:
    """Runs a model, or a faster copy that has the same layers, and shows its maps."""

    def __init__(self, model: Classifier, examples: Pixels) -> None:
        example = to_tensor(examples[:1], model.device)
        self.structure = parse(model, example)
        """The delivered model's."""
        self.fast = Accelerated(model, pixel_batch(examples.shape[1:], model.device), [])
        self._taps = self.structure.sites
        self.batch_size = self.fast.batch_size
        # A faster copy is checked by its class scores, which boxes and masks are not.
        if not isinstance(model.reader, DenseReader):
            fast = accelerate(model, examples, SAME_LAYERS)
            if (sites := parse(fast.model, example).sites) == self.structure.sites:
                self.fast, self._taps = fast, sites
                self.batch_size = FORWARD_BATCHES * fast.batch_size
        if self.structure.one_by_one:
            self.batch_size = 1
        owners = {site.place.module for site in self._taps}
        owners |= {place.module for place in self.structure.unread}
        self._modules = [(name, self.fast.model.network.get_submodule(name)) for name in owners]

    @property
    def device(self) -> torch.device:
        """Where the maps are."""
        return self.fast.model.device

    def batches(self, pixels: Pixels, sites: Sequence[Site], reduce: Reduce) -> Iterator[Tensor]:
        """The model's output for each batch, once `reduce` has seen its maps."""
        wanted = {site.place for site in sites}
        taps = {site.place: site for site in self._taps if site.place in wanted}
        size = math.ceil(len(pixels) / max(1, math.ceil(len(pixels) / self.batch_size)))
        for start in range(0, len(pixels), max(1, size)):
            levels = to_tensor(pixels[start : start + size], self.device)
            with _Taps(taps, len(levels), reduce).on(self._modules):
                output = self.fast.model(levels)
            yield output

    def run(self, pixels: Pixels, sites: Sequence[Site], reduce: Reduce) -> NDArray[Any]:
        """The model's outputs for a few images."""
        return np.concatenate([out.cpu().numpy() for out in self.batches(pixels, sites, reduce)])
