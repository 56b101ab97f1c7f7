"""Small seeded models and images for the tests of attacks."""

import numpy as np
import torch
from scipy import ndimage
from torch import nn

from trigamma.adversarial.attack import Attack
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier


def attack_of(method, effort="quick", **settings):
    given = {"method": method, **settings}
    return Attack.named(method).model_validate(given, context={"effort": effort})


def pictures(count, shape, seed=0):
    """Smooth images of differing brightness, with some pure black and white."""
    random = np.random.default_rng(seed)
    smooth = ndimage.gaussian_filter(random.normal(size=(count, *shape)), (0, 1, 1, 0))
    levels = random.uniform(80, 175, (count, 1, 1, 1)) + 250 * smooth
    return levels.clip(0, 255).astype(np.uint8)


def labelled(model, pixels):
    return Dataset(pixels, model.predict(pixels))


def small_cnn(shape, classes, multilabel=False):
    """A random network whose scores of `pictures` are centred, so that every class occurs."""
    height, width, channels = shape
    torch.manual_seed(0)
    head = nn.Linear(6 * (height // 2) * (width // 2), classes)
    layers = nn.Conv2d(channels, 6, 3, padding=1), nn.ReLU(), nn.AvgPool2d(2), nn.Flatten(), head
    model = Classifier(nn.Sequential(*layers), [0.5], [0.25], multilabel).eval()
    scores = torch.tensor(model.score(pictures(200, shape)))
    with torch.no_grad():
        head.bias.sub_(scores.mean(0)).mul_(3 / scores.std(0))
        head.weight.mul_(3 / scores.std(0)[:, None])
    return model
