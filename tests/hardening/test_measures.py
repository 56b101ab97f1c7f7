"""The measures on small models, against answers worked out apart from them."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from tests import workspaces
from trigamma.adversarial.balls import LinfBall
from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.hardening import robust_losses, suspects
from trigamma.hardening.measure import Measure
from trigamma.hardening.pruning import Pruning
from trigamma.models.classifier import Classifier
from trigamma.planning.config import load_config


def linear():
    torch.manual_seed(0)
    model = Classifier(nn.Sequential(nn.Flatten(), nn.Linear(16, 2)))
    return model, torch.randint(50, 200, (32, 1, 4, 4)).float(), torch.randint(2, (32,))


def test_pgd_training_minimises_the_exact_worst_case_of_a_linear_model():
    model, images, labels = linear()
    weight = model.network[1].weight.detach()
    towards_other = (weight[1 - labels] - weight[labels]).sign().view_as(images)
    exact = F.cross_entropy(model(images + 8 * towards_other), labels)
    torch.testing.assert_close(robust_losses.madry(LinfBall(8), 5)(model, images, labels), exact)


def test_trades_adds_the_divergence_at_the_edge_of_the_budget():
    model, images, labels = linear()
    weight = model.network[1].weight.detach()
    clean = model(images).softmax(1)
    edges = (model(images + s * 8 * (weight[0] - weight[1]).sign().view(1, 4, 4)) for s in (1, -1))
    divergences = torch.stack([(clean * (clean / z.softmax(1)).log()).sum(1) for z in edges])
    loss = robust_losses.trades(LinfBall(8), 5, 6)(model, images, labels)
    added = loss - F.cross_entropy(model(images), labels)
    assert 0.99 * divergences.amin(0).mean() <= added / 6 <= 1.01 * divergences.amax(0).mean()


class Overfitted(nn.Module):
    """Wrong only in a narrow band of brightness, which one long step jumps over."""

    def __init__(self, width):
        super().__init__()
        self.width = width

    def forward(self, x):
        change = 255 * x.mean((1, 2, 3)) - 128
        wrong = self.width - (change - 3.2).abs()
        return torch.stack([-wrong, wrong], 1)


@pytest.mark.parametrize(("width", "collapses"), [(1.5, True), (-1, False)])
def test_fast_training_notices_its_collapse(width, collapses):
    torch.manual_seed(0)
    fast, model = robust_losses.Fast(LinfBall(8), 15), Classifier(Overfitted(width))
    for _ in range(robust_losses.CHECK_EVERY):
        fast(model, torch.full((32, 1, 12, 12), 128), torch.zeros(32, dtype=torch.long))
    assert (fast.collapsed_at is not None) == collapses


def test_pruning_takes_the_silent_channels_and_keeps_the_one_that_decides():
    convolution, head = nn.Conv2d(1, 4, 1), nn.Linear(4, 2)
    convolution.weight.data = torch.tensor([-1, 1, 0.01, -2]).view(4, 1, 1, 1)
    head.weight.data = torch.tensor([[0.0, 0, 0, 0], [0, 1, 0, 0]])
    convolution.bias.data, head.bias.data = torch.zeros(4), torch.tensor([0.5, 0])
    layers = convolution, nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), head
    data = Dataset(np.uint8([20, 230] * 4).repeat(4).reshape(8, 2, 2, 1), np.arange(8) % 2)
    assert sorted(Pruning(Classifier(nn.Sequential(*layers)), data, 0.04).channels) == [0, 2, 3]


def ranked(pixels):
    """One class, under a model whose features are the pixels."""
    model = Classifier(nn.Sequential(nn.Flatten(), nn.Linear(4, 2)))
    data = Dataset(pixels, np.zeros(len(pixels), np.int64))
    return suspects.rank(model, data.__getitem__, len(data), np.random.default_rng(0))


def test_cleaning_ranks_a_large_class_with_one_outlier():
    pixels = np.random.default_rng(0).integers(4, size=(4000, 2, 2, 1), dtype=np.uint8)
    # A sample of 2,000 with scikit-learn's seed 0 leaves this row out.
    outlier = np.random.RandomState(0).permutation(4000)[-1]
    pixels[outlier] = 255
    assert ranked(pixels)["spectral_signatures"].argmax() == outlier


def test_cleaning_ranks_a_class_of_identical_images():
    assert not ranked(np.full((300, 2, 2, 1), 77, np.uint8))["activation_clustering"].any()


def test_strip_suspects_what_no_overlay_changes():
    class Backdoored(nn.Module):
        def forward(self, x):
            return torch.stack([30 * (x[:, 0, 0, 0] == 1), x[:, 0, 1, 1]], 1)

    clean = workspaces.stripes(20, 0)[0] // 3
    images = clean[:2].copy()
    images[1, 0, 0] = 255
    strip, rng = Measure.named("strip")(method="strip"), np.random.default_rng(0)
    plain, triggered = strip.suspicion(Classifier(Backdoored()), images, clean, rng)
    assert plain == pytest.approx(-1, abs=0.05)
    assert triggered == pytest.approx(0, abs=1e-6)


def test_squeezing_suspects_an_answer_that_rests_on_one_pixel():
    class Fragile(nn.Module):
        def forward(self, x):
            return torch.stack([x[:, 0, 2, 2], 1 - x[:, 0, 2, 2]], 1) * 40

    images = np.zeros((2, 5, 5, 1), np.uint8)
    images[1, 2, 2] = 255
    screen = Measure.named("feature_squeezing")(method="feature_squeezing")
    assert screen.suspicion(Classifier(Fragile()), images, images, None) == pytest.approx([0, 2])


@pytest.mark.parametrize(
    ("measure", "sections", "lack"),
    [
        ("unlearning", {}, "backdoor.scan"),
        ("cleaning", {"training": None}, "`training` recipe"),
        ("cleaning", {"data": {"test": "test.npz"}}, "data.train"),
        ("feature_squeezing", {}, "`adversarial` test"),
    ],
)
def test_a_measure_that_cannot_run_is_refused_at_once(measure, sections, lack, workspace):
    workspace.configure(hardening={"a": {"method": measure}}, **sections)
    with pytest.raises(InputError, match=f"hardening.a needs .*{lack}"):
        load_config([workspace.config])
