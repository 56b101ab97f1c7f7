"""Training a model against triggers for one class, while they adapt to it."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from trigamma.backdoor.scan.effort import Stage
from trigamma.backdoor.scan.forms import amplified, stamped
from trigamma.backdoor.scan.inversion import invert
from trigamma.backdoor.scan.recovered import Recovered
from trigamma.data.dataset import Pixels
from trigamma.hardening.measure import Materials
from trigamma.models.classifier import Classifier
from trigamma.models.fast import accelerate
from trigamma.models.tensors import per_image
from trigamma.training.trainer import Log

SEARCH = Stage(triggers=2, steps=40, batch=8)
SEARCH_IMAGES = 256
WEAKEST, STRONGEST = 0.7, 2.5
"""The search finds the least trigger that works. A real one is usually stronger."""
LARGEST = 3
"""A trigger so many times the first one's size paints the class itself, and is no backdoor."""
TEMPERATURE = 3
PAINTINGS, STEP = 2, 96
"""How many pictures are tried in a patch's place, and the most levels that one moves at once."""
STARTS, RENEWAL = (128, 0, 255), 4
"""A painting starts again from one of these levels after so many batches."""


def forget(given: Materials, first: Recovered, rounds: int) -> tuple[Classifier, Log]:
    """The model, without the scan's `first` trigger or those found later for the same class."""
    model, triggers, log = given.model, [first], []
    lesson = _Lesson(model, given.data.pixels[:2], first)
    for number in range(rounds):
        if number:
            rows = np.sort(given.rng.permutation(len(given.data))[:SEARCH_IMAGES])
            targets = [first.target] * SEARCH.triggers
            found = invert(model, given.data.pixels[rows], targets, first.form, given.rng, SEARCH)
            triggers += [trigger for trigger in found if trigger.size <= LARGEST * first.size]
        lesson.use(triggers)
        model, epochs = replace(given, model=model).train(lesson)
        log += [row | {"round": number + 1} for row in epochs]
    return model, log


class _Lesson:
    """Half of a batch gets a trigger, and all of it should be answered as the clean images were."""

    def __init__(self, model: Classifier, examples: Pixels, first: Recovered) -> None:
        self._teacher, self._target = accelerate(model, examples).model, first.target
        self._region: Tensor | None = None
        self._paintings: Tensor | None = None
        self._step = 0
        if first.form == "patch":
            mask = self._tensor([first.layers()[0]])
            core = (mask >= mask.max() / 4).float()
            reach = max(1, round(min(mask.shape[2:]) / 16))
            self._region = F.max_pool2d(core, 2 * reach + 1, 1, reach)

    def use(self, triggers: list[Recovered]) -> None:
        layers = zip(*(trigger.layers() for trigger in triggers), strict=True)
        self._opacity, self._offset = (self._tensor(list(each)) for each in layers)

    def __call__(self, model: Classifier, images: Tensor, labels: Tensor) -> Tensor:
        # Statistics of a few triggered batches must not replace those of the training set.
        for layer in model.modules():
            if isinstance(layer, nn.modules.batchnorm._BatchNorm | nn.modules.dropout._DropoutNd):
                layer.eval()
        images, quarter = images.float(), max(1, len(images) // 4)
        with torch.no_grad():
            taught = self._teacher(images)
        first, second, rest = images.tensor_split([quarter, 2 * quarter])
        second = self._stamped(second) if self._region is None else self._repainted(model, second)
        scores = model(torch.cat([self._stamped(first), second, rest]))
        now, then = ((each / TEMPERATURE).log_softmax(1) for each in (scores, taught))
        kept = TEMPERATURE**2 * F.kl_div(now, then, reduction="batchmean", log_target=True)
        # A pull that is too weak to change an answer still adds up under a stronger trigger.
        pull = (self._lead(scores) - self._lead(taught))[: 2 * quarter].relu().mean()
        return kept + pull + F.cross_entropy(scores, labels)

    def _lead(self, scores: Tensor) -> Tensor:
        return scores[:, self._target] - scores.mean(1)

    def _stamped(self, images: Tensor) -> Tensor:
        chosen = torch.randint(len(self._opacity), (len(images),))
        strength = torch.empty(len(images), device=images.device).uniform_(WEAKEST, STRONGEST)
        layers = amplified(self._opacity[chosen], self._offset[chosen], per_image(strength))
        return stamped(images, *layers)

    def _repainted(self, model: Classifier, images: Tensor) -> Tensor:
        """With paintings round the patch that keep climbing towards the target, on any image."""
        assert self._region is not None
        if self._paintings is None:
            self._paintings = torch.full_like(images[:1], 128).repeat(PAINTINGS, 1, 1, 1)
        self._step += 1
        if self._step % RENEWAL == 0:
            turn = self._step // RENEWAL
            self._paintings[turn % PAINTINGS] = STARTS[turn % len(STARTS)]
        chosen = torch.arange(len(images)) % PAINTINGS
        for _ in range(2):
            paintings = self._paintings.requires_grad_()
            scores = model(torch.lerp(images, paintings[chosen], self._region))
            [gradient] = torch.autograd.grad(self._lead(scores).sum(), paintings)
            self._paintings = (paintings.detach() + STEP * _strongest(gradient)).clamp(0, 255)
        return torch.lerp(images, self._paintings[chosen], self._region)

    def _tensor(self, arrays: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).permute(0, 3, 1, 2).to(self._teacher.device)


def _strongest(gradient: Tensor) -> Tensor:
    """Within ±1, so that the values that matter little stay nearly as they are."""
    largest = gradient.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-30)
    return (2 * gradient / largest).clamp(-1, 1)
