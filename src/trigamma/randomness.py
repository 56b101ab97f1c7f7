"""Random streams that depend on what they are for, and on nothing else."""

import zlib

import numpy as np


def stream(seed: int, purpose: str, *ids: int) -> np.random.Generator:
    """The generator of one purpose, such as an attack, and optionally of one sample."""
    return np.random.Generator(np.random.SFC64([seed, zlib.crc32(purpose.encode()), *ids]))


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for another library's generator, such as torch's."""
    return int(rng.integers(2**63))
