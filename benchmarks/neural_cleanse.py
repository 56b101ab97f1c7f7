"""Neural Cleanse (Wang et al., 2019), class by class, as the scan's baseline.

The settings are those of `gtsrb_visualize_example.py` in github.com/bolunwang/backdoor.
"""

import math

import numpy as np
import torch
from torch.nn import functional as F

from benchmarks.harness import Plain

BATCH, BATCHES, ROUNDS = 32, 31, 1000
LEARNING_RATE, BETAS = 0.1, (0.5, 0.9)
FIRST_COST, COST_UP, COST_DOWN = 1e-3, 2, 2**1.5
SUCCESS, PATIENCE, STOP_PATIENCE = 0.99, 5, 25
ANOMALY = 2


def mask_size(model: Plain, images: torch.Tensor, target: int) -> float:
    """The L1 norm of the smallest mask that sent 99% of a round's images to the target."""
    shapes = (1, *images.shape[2:]), images.shape[1:]
    raw = [torch.rand(shape).mul(2).sub(1).clamp(-0.999, 0.999).atanh() for shape in shapes]
    optimizer = torch.optim.Adam([r.requires_grad_() for r in raw], LEARNING_RATE, BETAS)
    wanted = torch.full((BATCH,), target)
    best, cost, streak, stale, raised, lowered = math.inf, 0.0, 0, 0, False, False
    for _ in range(ROUNDS):
        success = size = 0.0
        for rows in torch.randint(len(images), (BATCHES, BATCH)):
            mask, pattern = ((values.tanh() + 1) / 2 for values in raw)
            scores = model(torch.lerp(images[rows], pattern, mask))
            optimizer.zero_grad()
            (F.cross_entropy(scores, wanted) + cost * mask.sum()).backward()
            optimizer.step()
            success += (scores.argmax(1) == target).float().mean().item() / BATCHES
            size += mask.sum().item() / BATCHES
        works = success >= SUCCESS
        best, stale = (size, 0) if works and size < best else (best, stale + (best < math.inf))
        if raised and lowered and stale >= STOP_PATIENCE:
            break
        streak = max(streak, 0) + 1 if works else min(streak, 0) - 1
        if streak == PATIENCE:
            lowered = lowered and cost > 0
            cost, raised, streak = (cost * COST_UP or FIRST_COST), cost > 0, 0
        elif streak == -PATIENCE:
            cost, lowered, streak = cost / COST_DOWN, True, 0
    return best if best < math.inf else size


def suspect(model: Plain, images: torch.Tensor, classes: int) -> int | None:
    """The class with the smallest mask, if its anomaly index is over 2."""
    torch.manual_seed(0)
    sizes = np.array([mask_size(model, images, target) for target in range(classes)])
    deviation = 1.4826 * np.median(np.abs(sizes - np.median(sizes)))
    return int(sizes.argmin()) if np.median(sizes) - sizes.min() > ANOMALY * deviation else None
