"""The device, the threads, and batch sizes that suit them."""

import ctypes
import math
import platform
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from trigamma.errors import InputError

# A CPU is fastest while one batch's activations stay near its last-level cache.
CACHE_BYTES = 32 * 2**20
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3
T = TypeVar("T")


def choose_device(name: str) -> torch.device:
    """The device that a `device` setting means on this machine."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"device: this machine has no {name}; use `auto` or `cpu`")
    return device


def take_over(threads: int) -> None:
    """Set up a process that runs nothing but one job."""
    torch.set_num_threads(threads)
    # cuDNN's default, TF32, would make a GPU's verdicts differ from a CPU's.
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.deterministic = True
    keep_freed_memory()


def keep_freed_memory() -> None:
    """Stop glibc from returning each step's tensors to the kernel, to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 512 * 2**20)
        mallopt(M_TOP_PAD, 64 * 2**20)


def in_batches(count: int, size: int, work: Callable[[slice], T]) -> tuple[list[T], int]:
    """The result for each batch, and `size`, which halves whenever the device runs out of memory.

    Batches are of nearly equal size, since a short last one wastes a pass's fixed cost.
    """
    results: list[T] = []
    start = 0
    while start < count or not results:
        left = count - start
        length = -(-left // max(1, -(-left // size)))
        try:
            results.append(work(slice(start, start + length)))
            start += length
        except torch.OutOfMemoryError:
            if length <= 1:
                raise
            size = length // 2
    return results, size


def gradient_batch(bytes_per_image: int, weight_bytes: int, device: torch.device) -> int:
    """Images in one forward and backward pass, given what autograd keeps of each."""
    if device.type == "cuda":
        room = torch.cuda.get_device_properties(device).total_memory // 8
        return max(1, min(4096, room // bytes_per_image))
    # Large weights are read once a batch whatever its size, so they call for a larger one.
    return max(1, min(512, max(CACHE_BYTES, 3 * weight_bytes) // bytes_per_image))


def pixel_batch(shape: Sequence[int], device: torch.device) -> int:
    """Images in one forward pass of a model that has not been measured."""
    positions = 2**22 if device.type == "cuda" else 2**17
    return max(2, min(2048, positions // math.prod(shape[:2])))
