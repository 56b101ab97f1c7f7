"""Seeds are searched in blocks, and a shard is a run of whole blocks.

A batch's size changes its floating-point error. Blocks depend only on the model and the image
size, so a CPU forms the same batches, and gives the same images, under any sharding.
"""

import math

from trigamma.data.dataset import Shape
from trigamma.models.classifier import Classifier

BLOCK_VALUES = 2**21
"""Pixel values searched together: enough to keep batches full as fooled samples leave."""
GPU_BLOCKS = 16
LARGE_MODEL = 10**6


def block_size(model: Classifier, shape: Shape) -> int:
    """Seeds in a block. Costly models get small blocks, which spread over many shards."""
    most = 64 if sum(p.numel() for p in model.parameters()) > LARGE_MODEL else 1024
    return max(16, min(most, BLOCK_VALUES // math.prod(shape)))


def groups(
    model: Classifier, shape: Shape, count: int, shard: int = 0, shards: int = 1
) -> list[slice]:
    """The parts of a shard that are searched together: a block each, or several on a GPU."""
    block = block_size(model, shape)
    first, last = (block * -(-math.ceil(count / block) * i // shards) for i in (shard, shard + 1))
    size, last = block * (GPU_BLOCKS if model.device.type == "cuda" else 1), min(last, count)
    return [slice(start, min(start + size, last)) for start in range(first, last, size)]
