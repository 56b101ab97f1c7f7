"""Coverage as the docs define it, in plain loops over maps that the caller computed."""

import itertools

import numpy as np
import torch

from trigamma.coverage.meter import Meter
from trigamma.coverage.probe import Probe
from trigamma.coverage.settings import Measures


def grouped(maps, size):
    return [sum(maps[i : i + size]) for i in range(0, len(maps), size)]


def winner(values):
    """The first of the largest among {position: value}, unless they are all the same."""
    return None if len(set(values.values())) == 1 else max(values, key=values.get)


def convolution(maps, group_size=1):
    covered = set()
    for image in grouped(maps, group_size):
        for c, channel in enumerate(image):
            if best := winner(dict(np.ndenumerate(channel))):
                covered.add((c, *best))
    return covered


def max_pool(maps, kernel, stride, padding=0, dilation=1, group_size=1):
    covered, reach = set(), dilation * (kernel - 1) + 1
    for image in grouped(maps, group_size):
        for c, channel in enumerate(image):
            starts = [range(-padding, side + padding - reach + 1, stride) for side in channel.shape]
            for top, left in itertools.product(*starts):
                window = {
                    (y, x): channel[y, x]
                    for y in range(top, top + reach, dilation)
                    for x in range(left, left + reach, dilation)
                    if 0 <= y < channel.shape[0] and 0 <= x < channel.shape[1]
                }
                if best := winner(window):
                    covered.add((c, *best))
    return covered


def classical(maps, profile, threshold, k, sections):
    """How many neurons, or sections, each criterion covers in one layer."""
    active, top, parts = set(), set(), set()
    seen = [[channel.mean() for channel in image] for image in profile]
    for image in maps:
        means = [channel.mean() for channel in image]
        for c, mean in enumerate(means):
            if (mean - image.min()) / (image.max() - image.min()) > threshold:
                active.add(c)
            if sum(other > mean for other in means) < k and mean > min(means):
                top.add(c)
            low, high = min(row[c] for row in seen), max(row[c] for row in seen)
            if low <= mean <= high and low < high:
                parts.add((c, min(sections - 1, int((mean - low) / (high - low) * sections))))
    return {"neuron": len(active), "top_k": len(top), "multisection": len(parts)}


def measured(model, pixels, batch_size=None, **settings):
    """The product's principal neurons, as a set of (channel, row, column) for each layer."""
    probe = Probe(model, pixels)
    probe.batch_size = batch_size or probe.batch_size
    meter = Meter(probe, Measures(**settings))
    meter.add(pixels)
    sites = probe.structure.counted("convolution") + probe.structure.counted("max_pool")
    flags = meter.state["principal"][1:].split([site.neurons for site in sites])
    return [
        set(map(tuple, torch.nonzero(own.view(site.shape)).tolist()))
        for site, own in zip(sites, flags, strict=True)
    ]
