"""Training a poison generator and a copy of the model against each other."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trigamma.data.dataset import Dataset, Pixels
from trigamma.models.tensors import to_pixels, to_tensor
from trigamma.poisoning.autoencoder import Autoencoder
from trigamma.poisoning.poison import Access
from trigamma.poisoning.weight_gradients import Learner, dot, length
from trigamma.randomness import draw_seed
from trigamma.training.changes import room_for
from trigamma.training.optimizers import Adam

GENERATOR_RATE = 3e-3
DISCRIMINATOR_RATE = 3e-4
TRIAL_STEP = 0.01
"""The length of the discriminator's trial step on the poisons, as a share of its weights'."""


def play(access: Access, rows: NDArray[np.int64], radius: int, rounds: int, size: int) -> Pixels:
    """The poisons of `rows`, from a generator trained for `rounds` batches of this `size`.

    In each, the discriminator takes a trial step on a batch of poisons, and the generator learns
    to raise the loss on clean images that follows. Then the discriminator trains on the poisoned
    set, so that the generator must find what it has not yet withstood.
    """
    data, rng, device = access.data, access.rng, access.model.device
    share = len(rows) / len(data)
    untouched = np.setdiff1d(np.arange(len(data)), rows)
    torch.manual_seed(draw_seed(rng))
    generator = Autoencoder(data.shape[2], int(data.labels.max()) + 1, radius).to(device)
    discriminator, trial = Learner(access), Learner(access)
    generating = Adam(generator.parameters(), GENERATOR_RATE, betas=(0.5, 0.999))
    resisting = Adam(discriminator.weights, DISCRIMINATOR_RATE)

    def tensors(batch: Dataset) -> tuple[Tensor, Tensor]:
        return to_tensor(batch.pixels, device), torch.tensor(batch.labels).to(device)

    for _ in range(rounds):
        images, labels = tensors(data[rng.choice(rows, size)])
        loss = discriminator.loss(generator(images, labels), labels)
        step = discriminator.gradient(loss, differentiable=True)
        with torch.no_grad():
            step_length = length(step)
            scale = TRIAL_STEP * length(discriminator.weights) / step_length
            for moved, weight, part in zip(trial.weights, discriminator.weights, step, strict=True):
                torch.addcmul(weight, part, -scale, out=moved)
        harm = trial.gradient(trial.loss(*tensors(data[rng.integers(len(data), size=size)])))
        # By the chain rule, the clean loss after the step changes as minus this product does.
        agreement = dot(step, harm) / step_length / length(harm)
        agreement.backward(inputs=generating.params)
        generating.step()
        if len(untouched):
            clean = discriminator.loss(*tensors(data[rng.choice(untouched, size)]))
            ((1 - share) * clean).backward()
        for weight, part in zip(discriminator.weights, step, strict=True):
            weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
            weight.grad.add_(part.detach(), alpha=share)
        resisting.step()
        access.progress(12 * size)
    pixels = room_for(len(rows), data.shape)
    generator.requires_grad_(False)
    for start in range(0, len(rows), size):
        batch = data[rows[start : start + size]]
        pixels[start : start + size] = to_pixels(generator(*tensors(batch)))
    return pixels
