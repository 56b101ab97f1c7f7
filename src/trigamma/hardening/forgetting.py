"""Training a model against triggers for one class, while they adapt to it."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from trigamma.backdoor.scan.effort import Stage
from trigamma.backdoor.scan.inversion import invert
from trigamma.backdoor.scan.recovered import Recovered
from trigamma.hardening.measure import Materials
from trigamma.models.classifier import Classifier
from trigamma.models.fast import accelerate
from trigamma.models.tensors import per_image
from trigamma.training.trainer import Log, train

SEARCH = Stage(triggers=2, steps=40, batch=8)
SEARCH_IMAGES = 256
STRONGEST = 2.5
"""The search finds the least trigger that works. A real one is usually stronger."""
REGION_STEPS = (255, 96, 32)


def forget(given: Materials, recovered: list[Recovered], rounds: int) -> tuple[Classifier, Log]:
    """The model, without the triggers for the most suspicious one's class."""
    model, target, log = given.model, recovered[0].target, []
    triggers = [trigger for trigger in recovered if trigger.target == target]
    lesson = _Lesson(model, given.data.pixels[:2], target, recovered[0])
    for number in range(rounds):
        if number:
            rows = np.sort(given.rng.permutation(len(given.data))[:SEARCH_IMAGES])
            pixels, form = given.data.pixels[rows], recovered[0].form
            triggers += invert(model, pixels, [target] * SEARCH.triggers, form, given.rng, SEARCH)
        lesson.use(triggers)
        model, epochs = train(
            model, given.data, given.recipe, given.rng, None, given.progress, objective=lesson
        )
        log += [row | {"round": number + 1} for row in epochs]
    return model, log


class _Lesson:
    """Half of a batch gets a trigger, and all of it should be answered as the clean images were."""

    def __init__(self, model: Classifier, examples: np.ndarray, target: int, first: Recovered):
        self._teacher, self._target = accelerate(copy.deepcopy(model), examples).model, target
        self._region: Tensor | None = None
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
            answers = self._teacher(images).softmax(1)
            answers = torch.lerp(answers, F.one_hot(labels, answers.shape[1]).float(), 0.5)
        first, second, rest = images.tensor_split([quarter, 2 * quarter])
        second = self._stamped(second) if self._region is None else self._repainted(model, second)
        return F.cross_entropy(model(torch.cat([self._stamped(first), second, rest])), answers)

    def _stamped(self, images: Tensor) -> Tensor:
        chosen = torch.randint(len(self._opacity), (len(images),))
        strength = per_image(
            torch.empty(len(images), device=images.device).uniform_(0.7, STRONGEST)
        )
        opacity, offset = self._opacity[chosen], self._offset[chosen]
        scale = strength / (strength * opacity).clamp(min=1)
        return (images * (1 - opacity * scale) + offset * scale).clamp(0, 255)

    def _repainted(self, model: Classifier, images: Tensor) -> Tensor:
        """With whatever round the patch speaks most for the target."""
        assert self._region is not None
        content = torch.where(
            torch.rand_like(images[:, :1, :1, :1]) < 0.5, self._stamped(images), 128
        )
        for size in REGION_STEPS:
            content.requires_grad_()
            scores = model(torch.lerp(images, content, self._region))
            odds = 2 * scores[:, self._target] - scores.logsumexp(1)
            [gradient] = torch.autograd.grad(odds.sum(), content)
            content = (content.detach() + size * gradient.sign()).clamp(0, 255)
        return torch.lerp(images, content, self._region)

    def _tensor(self, arrays: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).permute(0, 3, 1, 2).to(self._teacher.device)
