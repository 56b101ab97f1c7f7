"""Step 1: the model's layers, depth first, and where the neurons of each are read."""

import math
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from trigamma.coverage.flow import Flow
from trigamma.coverage.hooks import Place
from trigamma.models.classifier import Classifier


@dataclass(frozen=True)
class Site:
    """A layer that gives one map for each image."""

    place: Place
    shape: tuple[int, ...]
    """Of one image's map. A pool's neurons are its input's."""
    activation: str | None
    same_as: Place | None
    """An earlier layer that ends in the same map, as the two branches of a residual sum do."""
    window: dict[str, Any] | None = field(hash=False)
    through: tuple[str, ...] = field(compare=False)
    tap: tuple[str, int] = field(compare=False)
    """The map is the result of this operation, so many of its runs after the layer's own."""

    @property
    def neurons(self) -> int:
        """C × H × W."""
        return math.prod(self.shape)

    @property
    def channels(self) -> int:
        """Or a linear layer's features."""
        return self.shape[-1 if self.place.kind == "linear" else 0]


@dataclass(frozen=True)
class Structure:
    """What a forward pass showed."""

    sites: list[Site]
    outputs: dict[str, list[tuple[int, ...] | None]]
    """The shape that each module gave for one image, at each of its calls."""
    unread: list[Place]
    """Layers without one map an image, such as a detector's head, which has one a region."""
    one_by_one: bool
    """Whether the layers run once an image, and not once a batch."""

    def counted(self, *kinds: str) -> list[Site]:
        """The sites of some kinds, with each map once."""
        return [site for site in self.sites if site.place.kind in kinds and not site.same_as]


def parse(model: Classifier, example: Tensor) -> Structure:
    """From a pass of one image, 1 × C × H × W, and a pass of two."""
    flow, double = _trace(model, example), _trace(model, example.repeat(2, 1, 1, 1))
    layers = {node.place: index for index, node in enumerate(flow.nodes) if node.place}
    doubled = {node.place: node.shape for node in double.nodes if node.place}
    one_by_one = doubled.keys() != layers.keys()
    sites, unread = [], []
    ends: dict[int, Place] = {}
    for place, index in layers.items():
        node = flow.nodes[index]
        first, *shape = node.shape
        regular = len(shape) >= 1 if place.kind == "linear" else len(shape) == 3
        if not regular or first != 1 or not (one_by_one or doubled[place] == (2, *shape)):
            unread.append(place)
            continue
        end, through, activation = (index, (), None) if node.window else flow.follow(index)
        operation = flow.nodes[end].operation
        tap = operation, flow.nodes[end].counts[operation] - node.counts[operation]
        same_as = None if ends.setdefault(end, place) == place else ends[end]
        sites.append(Site(place, tuple(shape), activation, same_as, node.window, through, tap))
    return Structure(sites, flow.outputs, unread, one_by_one)


def _trace(model: Classifier, levels: Tensor) -> Flow:
    flow = Flow()
    with flow.on(model.network.named_modules()):
        model(levels)
    return flow
