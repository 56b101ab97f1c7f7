"""Step 4: making candidates and finding the neurons that they cover. Both searches share it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trigamma.coverage.mutation import Bound, Mutators
from trigamma.coverage.oracle import Oracle
from trigamma.coverage.principal import Neurons
from trigamma.coverage.probe import Probe
from trigamma.coverage.structure import Site
from trigamma.data.dataset import Dataset, Pixels
from trigamma.randomness import stream


@dataclass(frozen=True)
class Mutant:
    """A test image after any number of mutations."""

    sample_id: int
    image: Pixels
    lineage: tuple[str, ...] = ()
    """The mutators, in the order applied."""
    trial: int = -1


@dataclass(frozen=True)
class Group:
    """`group_size` mutants, which are kept or dropped together."""

    members: list[Mutant]
    neurons: NDArray[np.int64]
    """The principal neuron of each channel of each convolution, or 0."""


@dataclass
class Breeder:
    """Mutates images, puts them through the model, and keeps the accounts."""

    probe: Probe
    test: Dataset
    mutators: Mutators
    bound: Bound
    oracle: Oracle
    group_size: int
    seed: int
    purpose: str
    progress: Callable[[int], object] = lambda _: None
    attempts: Counter[str] = field(default_factory=Counter)
    passes: Counter[str] = field(default_factory=Counter)
    """By mutator, with the pass that measures each candidate."""
    trials: list[dict[str, Any]] = field(default_factory=list)
    """A row for each candidate that reached the model."""
    _unmeasured: list[Mutant] = field(default_factory=list)

    def original(self, sample_id: int) -> Mutant:
        """A seed, as a parent."""
        return Mutant(int(sample_id), self.test.pixels[sample_id])

    def breed(self, parents: Sequence[Mutant], names: Sequence[str]) -> list[Group]:
        """Apply one mutator to each parent. Children out of bounds are dropped unmeasured."""
        spent = self.passes.total()
        made: dict[int, Mutant | None] = {}
        for name in dict.fromkeys(names):
            rows = [row for row, chosen in enumerate(names) if chosen == name]
            made |= dict(zip(rows, self._mutate(name, [parents[row] for row in rows]), strict=True))
        # In the order asked for, so that the first few are not all of one mutator.
        self._unmeasured += [child for _, child in sorted(made.items()) if child]
        whole = len(self._unmeasured) // self.group_size * self.group_size
        children, self._unmeasured = self._unmeasured[:whole], self._unmeasured[whole:]
        groups = self._measure(children) if children else []
        self.progress(self.passes.total() - spent)
        return groups

    def _mutate(self, name: str, parents: Sequence[Mutant]) -> list[Mutant | None]:
        seeds = self.test[[parent.sample_id for parent in parents]]
        before = np.stack([parent.image for parent in parents])
        first = self.attempts.total()
        streams = [stream(self.seed, self.purpose, first + i) for i in range(len(parents))]
        changed, passes = self.mutators.apply(name, Dataset(before, seeds.labels), streams)
        self.attempts[name] += len(parents)
        self.passes[name] += passes
        images, fits = self.bound.fit(seeds.pixels, before, changed)
        return [
            Mutant(parent.sample_id, image, (*parent.lineage, name)) if fit else None
            for parent, image, fit in zip(parents, images, fits, strict=True)
        ]

    def _measure(self, children: list[Mutant]) -> list[Group]:
        size, pixels = self.group_size, np.stack([child.image for child in children])
        neurons, outputs = self._neurons(pixels)
        failed = self.oracle.compare([child.sample_id for child in children], outputs)["failed"]
        members = []
        for child, fails in zip(children, failed, strict=True):
            # A copy, since a view would keep its whole batch in memory.
            image, name = child.image.copy(), child.lineage[-1]
            members.append(Mutant(child.sample_id, image, child.lineage, len(self.trials)))
            self.passes[name] += 1
            row = {"sample_id": child.sample_id, "mutator": name, "failed": bool(fails)}
            self.trials.append(row | {"passes": self.passes.total(), "gain": 0, "kept": False})
        return [Group(members[i * size : (i + 1) * size], row) for i, row in enumerate(neurons)]

    def _neurons(self, pixels: Pixels) -> tuple[NDArray[np.int64], NDArray[Any]]:
        sites = self.probe.structure.counted("convolution")
        neurons = Neurons(sites, self.group_size, self.probe.device)
        found: dict[Site, list[Tensor]] = {site: [] for site in sites}
        outputs = self.probe.run(
            pixels, sites, lambda site, maps: found[site].append(neurons.of(site, maps))
        )
        groups = len(pixels) // self.group_size
        # A layer that only some images reach cannot guide.
        whole = [torch.cat(p).cpu().numpy() for p in found.values() if sum(map(len, p)) == groups]
        return np.hstack([np.zeros((groups, 0), np.int64), *whole]), outputs
