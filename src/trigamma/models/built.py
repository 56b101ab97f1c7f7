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
