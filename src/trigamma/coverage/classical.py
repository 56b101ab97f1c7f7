"""The older criteria, in which a neuron is a channel's mean or a linear layer's feature.

Neuron coverage is from Pei et al., "DeepXplore", SOSP 2017. Top-k and k-multisection coverage are
from Ma et al., "DeepGauge", ASE 2018.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from trigamma.coverage.settings import Measures
from trigamma.coverage.structure import Site

CRITERIA = ("neuron", "top_k", "multisection")


def channel_means(site: Site, maps: Tensor) -> Tensor:
    """N × channels."""
    if site.place.kind == "linear":
        return maps.reshape(len(maps), -1, site.channels).mean(1).float()
    return maps.mean((2, 3)).float()


class Classical:
    """Each site's rows of `state`: a row a channel."""

    def __init__(self, sites: Sequence[Site], settings: Measures, device: torch.device) -> None:
        self.sites, self._settings = list(sites), settings
        self.spans, count = {}, 0
        for site in sites:
            self.spans[site.place] = slice(count, count := count + site.channels)
        self.state = {
            "low": torch.full((count,), torch.inf, device=device),
            "high": torch.full((count,), -torch.inf, device=device),
            "neuron": torch.zeros(count, 1, dtype=torch.bool, device=device),
            "top_k": torch.zeros(count, 1, dtype=torch.bool, device=device),
            "multisection": torch.zeros(count, settings.sections, dtype=torch.bool, device=device),
        }

    def widen(self, site: Site, maps: Tensor) -> None:
        """Note the range of each neuron, which k-multisection coverage divides."""
        span, (low, high) = self.spans[site.place], channel_means(site, maps).aminmax(dim=0)
        self.state["low"][span].clamp_(max=low)
        self.state["high"][span].clamp_(min=high)

    def add(self, site: Site, maps: Tensor) -> None:
        """Mark what a batch of maps covers."""
        settings, means = self._settings, channel_means(site, maps)
        own = {name: values[self.spans[site.place]] for name, values in self.state.items()}
        # DeepXplore scales each image's map of a layer to [0, 1] before it takes the means.
        axes = tuple(range(1, maps.ndim))
        least, most = maps.amin(axes)[:, None], maps.amax(axes)[:, None]
        active = (means - least > settings.threshold * (most - least)) & (most > least)
        own["neuron"][:, 0] |= active.any(0)

        # Silent neurons tie, and none of them is among the most active.
        kth = means.topk(min(settings.top_k, site.channels)).values[:, -1:]
        own["top_k"][:, 0] |= ((means >= kth) & (means > means.amin(1, keepdim=True))).any(0)

        share = (means - own["low"]) / (own["high"] - own["low"])
        image, channel = ((share >= 0) & (share <= 1)).nonzero().T
        section = (share[image, channel] * settings.sections).long()
        own["multisection"][channel, section.clamp_(max=settings.sections - 1)] = True
