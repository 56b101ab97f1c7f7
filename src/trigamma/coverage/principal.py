"""Step 3: principal-mode neurons. docs/coverage.md says which parts are the patent's."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional as F

from trigamma.coverage.structure import Site


def convolution_winners(maps: Tensor, site: Site) -> tuple[Tensor, Tensor]:
    """N × C each: where a channel's largest entry first occurs, and whether the channel varies."""
    peak, position = (t.flatten(1) for t in F.adaptive_max_pool2d_with_indices(maps, 1))
    # Only where the first entry wins can a channel be constant. A silent ReLU's is for certain.
    varies = position > 0
    doubt = peak.gt(0) > varies if site.activation == "relu" else ~varies
    if len((rows := doubt.nonzero(as_tuple=True))[0]):
        varies[rows] = maps[rows].amin((1, 2)) != peak[rows]
    return position, varies


def pool_winners(maps: Tensor, site: Site) -> tuple[Tensor, Tensor]:
    """N × C × h × w each: the input position that wins a window, and whether the window varies."""
    assert site.window
    adaptive = "output_size" in site.window
    pool = F.adaptive_max_pool2d_with_indices if adaptive else F.max_pool2d_with_indices
    peak, position = pool(maps, **site.window)
    return position, pool(-maps, **site.window)[0].add_(peak) > 0


class Neurons:
    """Numbers the neurons of some sites from 1, and finds those that maps cover. 0 is none."""

    def __init__(self, sites: Sequence[Site], group_size: int, device: torch.device) -> None:
        ends = list(accumulate((site.neurons for site in sites), initial=1))
        self.sites, self.size = list(sites), ends[-1]
        self.spans = {s.place: slice(*ends[i : i + 2]) for i, s in enumerate(sites)}
        self._starts = {
            s.place: torch.arange(ends[i], ends[i + 1], s.neurons // s.channels, device=device)
            for i, s in enumerate(sites)
        }
        self._group_size = group_size
        self._open: dict[Site, tuple[Tensor, int]] = {}

    def of(self, site: Site, maps: Tensor) -> Tensor:
        """A row of neurons for each group that these maps complete."""
        return self._winners(site, maps if self._group_size == 1 else self._sums(site, maps))

    def rest(self) -> list[Tensor]:
        """The neurons of a last group that is not full. The next map begins a new one."""
        sums, self._open = self._open, {}
        return [self._winners(site, total[None]) for site, (total, _) in sums.items()]

    def _winners(self, site: Site, maps: Tensor) -> Tensor:
        starts = self._starts[site.place]
        if not len(maps):
            return starts.new_empty(0, site.channels)
        if site.window:
            position, varies = (t.permute(0, 2, 3, 1) for t in pool_winners(maps, site))
        else:
            position, varies = convolution_winners(maps, site)
        return position.add_(starts).mul_(varies).flatten(1)

    def _sums(self, site: Site, maps: Tensor) -> Tensor:
        """Image by image, so that the compute batch does not change the rounding."""
        done = [maps[:0]]
        for image in maps:
            total, count = self._open.pop(site, (torch.zeros_like(image), 0))
            if count + 1 < self._group_size:
                self._open[site] = total.add_(image), count + 1
            else:
                done.append(total.add_(image)[None])
        return torch.cat(done)
