"""Step 3: the coverage of a set of images, by every criterion in one pass."""

from collections.abc import Callable

import torch
from torch import Tensor

from trigamma.coverage.classical import CRITERIA, Classical
from trigamma.coverage.hooks import Place
from trigamma.coverage.principal import Neurons
from trigamma.coverage.probe import Probe
from trigamma.coverage.settings import Measures
from trigamma.coverage.structure import Site
from trigamma.data.dataset import Pixels

Counts = dict[Place, dict[str, tuple[int, int]]]
"""For each layer and criterion, how many neurons are covered and how many there are."""


class Meter:
    """What has been covered so far. Its size follows from the model alone."""

    def __init__(self, probe: Probe, settings: Measures, classical: bool = True) -> None:
        self._probe, structure = probe, probe.structure
        # Convolutions come first, so that a search can number their neurons the same way.
        sites = structure.counted("convolution")
        sites += structure.counted("max_pool") if sites else []
        self._neurons = Neurons(sites, settings.group_size, probe.device)
        self._covered = torch.zeros(self._neurons.size, dtype=torch.bool, device=probe.device)
        others = structure.counted("convolution", "linear") if classical else []
        self._classical = Classical(others, settings, probe.device)

    @property
    def state(self) -> dict[str, Tensor]:
        """What `restore` takes."""
        return {"principal": self._covered, **self._classical.state}

    def restore(self, state: dict[str, Tensor]) -> None:
        """Go on from where another meter of the same model and settings stood."""
        for name, values in self.state.items():
            values.copy_(state[name])

    def profile(self, pixels: Pixels) -> None:
        """Take in images that set each neuron's range. They cover nothing."""
        for _ in self._probe.batches(pixels, self._classical.sites, self._classical.widen):
            pass

    def add(self, pixels: Pixels, progress: Callable[[int], object] = lambda _: None) -> None:
        """Mark what images cover. They are grouped in order, and the last group may be short."""
        sites = [*self._neurons.sites, *self._classical.sites]
        for output in self._probe.batches(pixels, sites, self._reduce):
            progress(len(output))
        for neurons in self._neurons.rest():
            self._covered.index_fill_(0, neurons.flatten(), True)

    def _reduce(self, site: Site, maps: Tensor) -> None:
        if site.place in self._neurons.spans:
            self._covered.index_fill_(0, self._neurons.of(site, maps).flatten(), True)
        if site.place in self._classical.spans:
            self._classical.add(site, maps)

    def counts(self) -> Counts:
        """What is covered so far."""
        found: Counts = {}
        for place, span in self._neurons.spans.items():
            found[place] = {"principal": _count(self._covered[span])}
        for place, span in self._classical.spans.items():
            counts = {name: _count(self._classical.state[name][span]) for name in CRITERIA}
            found.setdefault(place, {}).update(counts)
        return found


def _count(flags: Tensor) -> tuple[int, int]:
    return int(flags.count_nonzero()), flags.numel()
