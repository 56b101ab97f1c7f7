"""Choosing images evenly over classes (clause 5.2 b)."""

import numpy as np
from numpy.typing import NDArray

from trigamma.data.dataset import Labels


def balanced_order(
    labels: Labels, rng: np.random.Generator, spread_by: NDArray[np.floating] | None = None
) -> NDArray[np.int64]:
    """Every position, ordered so that any first few are balanced over the classes.

    With `spread_by`, they are also spread over its range within each class. Every image of a
    class is as likely to come early as any other.
    """
    if not len(labels):
        return np.empty(0, np.int64)
    group = np.unique(labels, axis=0, return_inverse=True)[1].ravel()
    within = rng.random(len(labels)) if spread_by is None else spread_by
    ranked = np.lexsort((within, group))
    turn = np.empty(len(labels), np.int64)
    for members in np.split(ranked, np.cumsum(np.bincount(group))[:-1]):
        rotated = np.roll(members, rng.integers(len(members)))
        turn[rotated[_far_apart_first(len(members))]] = np.arange(len(members))
    return np.lexsort((rng.permutation(group.max() + 1)[group], turn))


def _far_apart_first(count: int) -> NDArray[np.int64]:
    """0 … count-1 in bit-reversed order, each of whose beginnings covers the range evenly."""
    bits = max(1, (count - 1).bit_length())
    ranks = np.arange(2**bits)
    fractions = sum(((ranks >> bit) & 1) / 2 ** (bit + 1) for bit in range(bits))
    positions = (np.asarray(fractions) * count).astype(np.int64)
    return positions[np.sort(np.unique(positions, return_index=True)[1])]
