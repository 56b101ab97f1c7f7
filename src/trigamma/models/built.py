"""A network, with what its source says of it."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import nn

from trigamma.data.spec import InputSpec


class Built(NamedTuple):
    """`mean` and `std` are in the order of the channels that the network takes."""

    network: nn.Module
    input: InputSpec = InputSpec()
    mean: Sequence[float] | None = None
    std: Sequence[float] | None = None
    bgr: bool = False


def as_pair(size: int | Sequence[int]) -> tuple[int, int]:
    """Height and width, of which a library may give only one for a square."""
    return (size, size) if isinstance(size, int) else (size[0], size[1])
