"""Train AdvGAN's generator against a frozen model."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from trigamma.adversarial.advgan_networks import Discriminator, Generator, perturb, size
from trigamma.adversarial.balls import Ball, LinfBall
from trigamma.data.dataset import Dataset
from trigamma.models import task
from trigamma.models.classifier import Classifier
from trigamma.models.fast import accelerate
from trigamma.models.tensors import to_tensor
from trigamma.randomness import stream
from trigamma.training.optimizers import Adam

BATCH_POSITIONS = 2**15
LOG_ROWS = 20
BLEND = 0.3
MOST_REPEATS = 10
"""Images that would be seen more often than this are varied, or the generator memorises them."""
CONFIDENCE = 0.1
"""κ of the Carlini–Wagner loss, as a share of the mean margin of untouched images."""
SATURATION = 3.0
"""The hinge's bound under L∞. Past it, tanh gives the whole budget and hardly any gradient."""


class Recipe(NamedTuple):
    """How long and how to train."""

    passes: int
    learning_rate: float
    gan_weight: float
    hinge_weight: float


class Game:
    """The generator, the discriminator and the model, and one round between them."""

    def __init__(
        self, model: Classifier, data: Dataset, ball: Ball, recipe: Recipe, seed: int
    ) -> None:
        self.target = accelerate(model, data.pixels)
        self.ball, self.recipe = ball, recipe
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.generator = Generator(data.shape[2])
            self.discriminator = Discriminator(data.shape[2])
        self.optimizers = [
            Adam(
                network.to(model.device, memory_format=torch.channels_last).parameters(),  # type: ignore[call-overload]
                recipe.learning_rate,
                betas=(0.5, 0.999),
            )
            for network in (self.generator, self.discriminator)
        ]
        self.unit: Tensor | None = None

    def play(self, levels: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """Update both networks on one batch, and give its losses."""
        change = self.generator(levels)
        images = perturb(levels, change, self.ball)
        real, fake = self.discriminator(torch.cat([levels, images.detach()])).chunk(2)
        # Least squares, as in the paper, in place of the logarithmic GAN loss.
        detection = (real - 1).square().mean() + fake.square().mean()
        detection.backward()
        self.optimizers[1].step()

        margin, slope = self._margins(images, labels)
        if self.unit is None:
            self.unit = margin.abs().nanmean().clamp_min(1e-6)
        shortfall = (CONFIDENCE - margin / self.unit).relu()
        gan = (self.discriminator(images) - 1).square().mean()
        hinge = (
            (size(change) - (SATURATION if isinstance(self.ball, LinfBall) else 1)).relu().mean()
        )
        # Linear in the images, with the gradient that the mean shortfall has.
        adversarial = -(images * slope)[shortfall > 0].sum() / (self.unit * len(images))
        loss = adversarial + self.recipe.gan_weight * gan + self.recipe.hinge_weight * hinge
        loss.backward(inputs=self.optimizers[0].params)
        self.optimizers[0].step()
        return {
            "adversarial_loss": shortfall.mean(),
            "gan_loss": gan.detach(),
            "hinge_loss": hinge.detach(),
            "discriminator_loss": detection.detach(),
            "misclassified": (margin > 0).float().mean(),
        }

    @torch.no_grad()
    def labelled(self, levels: Tensor) -> tuple[Tensor, Tensor]:
        """Images, with the model's own predictions as their labels."""
        model = self.target.model
        labels = model.decide(model(levels).cpu().numpy())
        return levels, torch.tensor(labels, device=levels.device)

    def _margins(self, images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Margins and their gradients, in batches that suit the model."""
        margins, slopes = [], []
        batch = self.target.batch_size
        for part, truth in zip(images.detach().split(batch), labels.split(batch), strict=True):
            margin = task.margin(self.target.model(part.requires_grad_()), truth)
            slopes.append(torch.autograd.grad(margin.sum(), part)[0])
            margins.append(margin.detach())
        return torch.cat(margins), torch.cat(slopes).nan_to_num_(0, 0, 0)


@torch.enable_grad()
def train(
    model: Classifier, data: Dataset, ball: Ball, recipe: Recipe, seed: int
) -> tuple[dict[str, Tensor], list[dict[str, float]]]:
    """The generator's weights, and a log of mean losses over equal parts of the training."""
    random = stream(seed, "advgan")
    game = Game(model, data, ball, recipe, int(random.integers(2**62)))
    scarce = recipe.passes / 2 > MOST_REPEATS * len(data)
    # A varied image costs one more pass, for its label.
    cost = 3 if scarce else 2
    images = max(1, recipe.passes // cost)
    batch = min(images, max(4, min(32, BATCH_POSITIONS // math.prod(data.shape[:2]))))
    steps = images // batch
    batches = _batches(data, batch, random, model.device)
    if scarce:
        batches = (game.labelled(_varied(levels, random)) for levels, _ in batches)
    log = []
    for epoch, part in enumerate(np.array_split(np.arange(steps), min(steps, LOG_ROWS)), 1):
        losses = []
        for step in part.tolist():
            for optimizer in game.optimizers:
                optimizer.lr = recipe.learning_rate * min(1, 2 * (1 - step / steps))
            losses.append(game.play(*next(batches)))
        means = {k: torch.stack([each[k] for each in losses]).mean().item() for k in losses[0]}
        log.append({"epoch": epoch, "passes": cost * batch * (step + 1), **means})
    return {k: v.cpu().contiguous() for k, v in game.generator.state_dict().items()}, log


def _batches(
    data: Dataset, batch: int, random: np.random.Generator, device: torch.device
) -> Iterator[tuple[Tensor, Tensor]]:
    """Shuffled batches without end. Only the images that are used are read."""
    order = np.empty(0, np.int64)
    while True:
        while len(order) < batch:
            order = np.concatenate([order, random.permutation(len(data))])
        chosen, order = data[np.sort(order[:batch])], order[batch:]
        yield to_tensor(chosen.pixels, device).float(), torch.tensor(chosen.labels, device=device)


def _varied(levels: Tensor, random: np.random.Generator) -> Tensor:
    """Each image moved, stretched, perhaps mirrored, and partly blended with another."""
    count = len(levels)
    moves = np.eye(2, 3) + random.uniform(-0.2, 0.2, (count, 2, 3))
    moves[:, 0, 0] *= random.choice([-1, 1], count)
    grid = F.affine_grid(levels.new_tensor(moves), list(levels.shape), align_corners=False)
    moved = F.grid_sample(levels, grid, "nearest", "reflection", align_corners=False)
    share = levels.new_tensor(random.uniform(0, BLEND, (count, 1, 1, 1)))
    return moved.lerp(moved[random.permutation(count)], share)
