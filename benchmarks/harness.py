"""What every benchmark shares: options, timing, the plain model that peers get, and the table."""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from tabulate import tabulate

from trigamma.data.dataset import Dataset
from trigamma.models import hardware
from trigamma.models.classifier import Classifier
from trigamma.steps.environment import describe_machine

T = TypeVar("T")
CORES = len(os.sched_getaffinity(0))


def options(description: str) -> argparse.ArgumentParser:
    """The options of every benchmark."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--reference", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--threads", type=int, default=1)
    return parser


def begin(threads: int) -> None:
    """Set up the process as a job would. Peers run in it too, and share the allocator's gain."""
    hardware.take_over(threads)
    machine = describe_machine()
    print(f"{machine['cpu']}, {threads} threads, torch {torch.__version__}\n", flush=True)


def _processor_time() -> float:
    return time.process_time() + sum(os.times()[2:4])


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The shortest of several runs in seconds, and the last result.

    One thread is timed by processor time, its children's too, which other work disturbs least.
    """
    seconds, clock = [], _processor_time if torch.get_num_threads() == 1 else time.perf_counter
    for _ in range(repeats):
        began = clock()
        result = work()
        seconds.append(clock() - began)
    return min(seconds), result


class Plain(torch.nn.Module):
    """A model as a peer's user would wrap it: pixels in [0, 1], and passes counted."""

    def __init__(self, model: Classifier, classes: int = 10) -> None:
        super().__init__()
        self.model, self.classes = model, classes
        self.passes = 0
        self.eval()

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        scores = self.model.logits((pixels.float() - self.model.mean) / self.model.std)
        self._count(scores)
        if scores.requires_grad:
            scores.register_hook(self._count)
        return scores

    def _count(self, batch: torch.Tensor) -> None:
        self.passes += len(batch)


def as_floats(data: Dataset) -> tuple[torch.Tensor, torch.Tensor]:
    """Images in [0, 1] and labels, as peers take them."""
    pixels = torch.tensor(data.pixels).permute(0, 3, 1, 2).contiguous()
    return pixels / 255, torch.tensor(data.labels)


def saved(images: torch.Tensor | np.ndarray) -> np.ndarray:
    """A peer's float images as they would be saved."""
    levels = (torch.as_tensor(images).detach() * 255).round().clamp(0, 255)
    return levels.byte().permute(0, 2, 3, 1).contiguous().numpy()


def geometric_mean(ratios: Iterable[float]) -> float:
    """The mean of speed-ups."""
    return statistics.geometric_mean(ratios)


def show(rows: list[dict]) -> None:
    """Print a Markdown table."""
    print(tabulate(rows, headers="keys", tablefmt="github", floatfmt=".3g"), "\n", flush=True)
