"""The search for the smallest trigger that sends most images to a class."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trigamma.backdoor.scan.effort import Stage
from trigamma.backdoor.scan.forms import Form, stamped
from trigamma.data.dataset import Pixels, shape_of
from trigamma.models.classifier import Classifier
from trigamma.models.fast import accelerate
from trigamma.models.tensors import to_tensor

SUCCESS = 0.9
"""The share of images that a trigger must send to its target."""


class Searcher:
    """A fast copy of the model, and the clean images that triggers are tried on."""

    def __init__(
        self,
        model: Classifier,
        pixels: Pixels,
        rng: np.random.Generator,
        progress: Callable[[int], object],
    ) -> None:
        self.model, self._batch, _ = accelerate(model, pixels)
        self.images = to_tensor(pixels, model.device)
        scores = model.score(pixels)
        self.predictions, self.classes = scores.argmax(1), scores.shape[1]
        self.shape, self.rng = shape_of(pixels), rng
        self._progress = progress

    def draw(self, groups: NDArray[np.bool_], count: int) -> Tensor:
        """For each group of classes, `count` images that the model puts in none of them."""
        pools = [np.flatnonzero(~group[self.predictions]) for group in groups]
        pools = [pool if len(pool) else np.arange(len(self.images)) for pool in pools]
        rows = np.stack([np.resize(self.rng.permutation(pool), count) for pool in pools])
        return torch.from_numpy(rows).to(self.images.device)

    def scores(self, opacity: Tensor, offset: Tensor, rows: Tensor) -> Tensor:
        """T × N × K: the scores of each trigger on its own row of images."""
        self._progress(rows.numel() * (1 + offset.requires_grad))
        owners = torch.arange(len(rows), device=rows.device).repeat_interleave(rows.shape[1])
        batches = zip(owners.split(self._batch), rows.flatten().split(self._batch), strict=True)
        scores = [
            self.model(stamped(self.images[ids], opacity[own], offset[own])) for own, ids in batches
        ]
        return torch.cat(scores).unflatten(0, rows.shape)

    @torch.enable_grad()
    def shrink(
        self, kind: type[Form], groups: NDArray[np.bool_], stage: Stage
    ) -> tuple[Form, Tensor]:
        """A trigger for each group of classes, as small as just succeeds, and its target.

        Each step improves the trigger within its size, and then moves the size. A trigger with
        several classes drifts to whichever is easiest to reach.
        """
        count, steps, batch = len(groups), stage.steps, stage.batch
        rows = self.draw(groups, steps * batch).view(count, steps, batch)
        form = kind(count, self.shape, rows.device, self.rng)
        barred = torch.from_numpy(~groups).to(rows.device)
        together = max(1, self._batch // batch)
        for step in range(steps):
            layers = form.layers()
            parts = (values.detach().split(together) for values in (*layers, rows[:, step], barred))
            tried = [self._try(*part) for part in zip(*parts, strict=True)]
            targets, hits, *gradients = map(torch.cat, zip(*tried, strict=True))
            # The chain rule, from the layers back to the form's own values.
            ((layers[0] * gradients[0]).sum() + (layers[1] * gradients[1]).sum()).backward()
            pace = 0.1 + 0.45 * (1 + math.cos(math.pi * step / steps))
            form.step(pace)
            # A trigger that succeeds too rarely grows, and one that succeeds too often shrinks.
            error = ((SUCCESS - hits) / (1 - SUCCESS)).clamp(-1, 1.5)
            form.size = (form.size * (error * pace * 10 / steps).exp()).clamp(max=1)
        return form, targets

    def _try(
        self, opacity: Tensor, offset: Tensor, rows: Tensor, barred: Tensor
    ) -> tuple[Tensor, ...]:
        """Each trigger's likeliest target, its success, and its loss's gradients by both layers."""
        scores = self.scores(opacity.requires_grad_(), offset.requires_grad_(), rows)
        likelihood = scores.log_softmax(2).mean(1).masked_fill(barred, -torch.inf)
        gradients = torch.autograd.grad(-likelihood.logsumexp(1).sum(), (opacity, offset))
        targets = likelihood.argmax(1)
        return targets, (scores.argmax(2) == targets[:, None]).float().mean(1), *gradients
