import copy

import pytest
import torch
from torch import nn

from trigamma.models.classifier import Classifier
from trigamma.models.fast import accelerate, trainable
from trigamma.models.stems import Stem
from trigamma.models.winograd import Winograd


def scores_and_gradient(model, inputs):
    levels = (255 * inputs).requires_grad_()
    scores = model(levels)
    return scores, torch.autograd.grad(scores[:, 0].sum(), levels)[0]


def test_a_model_that_calls_view_takes_every_speed_up(build, pixels, inputs):
    model = Classifier(nn.Sequential(build(), nn.Softmax(1))).eval()
    before = {key: value.clone() for key, value in model.state_dict().items()}
    fast = accelerate(model, pixels)
    assert fast.changes == ["fold_batch_norm", "channels_last", "pool_first", "quick_convolutions"]
    torch.testing.assert_close(
        scores_and_gradient(fast.model, inputs), scores_and_gradient(model, inputs)
    )
    torch.testing.assert_close(dict(model.state_dict()), before, rtol=0, atol=0)
    assert model.network[0].features[0].weight.is_contiguous()


class SteepNorm(nn.BatchNorm2d):
    """The usual outputs, and twice the usual gradient."""

    def forward(self, x):
        y = super().forward(x)
        return 2 * y - y.detach()


def test_a_change_that_keeps_scores_but_not_gradients_is_dropped(build, pixels):
    network = build()
    network.features[1] = SteepNorm(4)
    changes = accelerate(Classifier(network).eval(), pixels).changes
    assert changes == ["channels_last", "pool_first", "quick_convolutions"]


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(3, 3, 3), nn.BatchNorm2d(3)
        self.norm.running_mean += 1

    def forward(self, x):
        x = self.conv(x)
        return (self.norm(x) + x).mean((2, 3))


def test_a_change_that_alters_scores_is_dropped(pixels):
    assert "fold_batch_norm" not in accelerate(Classifier(Branching()).eval(), pixels).changes


@pytest.mark.parametrize("end", [torch.Tensor.detach, lambda z: torch.tensor(z.numpy())])
def test_a_model_without_gradients_is_accelerated_too(end, build, pixels):
    network = build()
    network.register_forward_hook(lambda _module, _inputs, output: end(output))
    model = Classifier(network).eval().requires_grad_(False)
    fast = accelerate(model, pixels)
    assert "fold_batch_norm" in fast.changes
    torch.testing.assert_close(fast.model.score(pixels), model.score(pixels))


def test_a_faster_copy_can_be_trained_without_touching_the_original(build, pixels, inputs):
    model = Classifier(build()).eval()
    expected = model(255 * inputs).detach()
    changed = trainable(model, pixels).train().requires_grad_()
    changed(255 * inputs).square().sum().backward()
    for parameter in changed.parameters():
        parameter.data -= parameter.grad
    assert torch.equal(model(255 * inputs), expected)
    assert all(parameter.grad is None for parameter in model.parameters())


class Grouped(nn.Conv2d):
    def forward(self, x):
        return super().forward(x).view(2 * len(x), -1, 6, 6).mean((2, 3)).view(len(x), -1)


class Masked(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.wide = nn.Conv2d(3, 128, 1), nn.Conv2d(128, 128, 3, padding=1)

    def forward(self, x):
        return self.wide._conv_forward(self.stem(x), self.wide.weight.relu(), None).mean((2, 3))


@pytest.mark.parametrize("make", [lambda: Grouped(3, 4, 3), Masked])
def test_what_holds_for_one_image_holds_for_a_batch(make, pixels):
    model = Classifier(make()).eval()
    fast = accelerate(model, pixels)
    assert "channels_last" in fast.changes
    torch.testing.assert_close(fast.model.score(pixels), model.score(pixels), rtol=1e-4, atol=1e-4)


def test_a_trainable_copy_keeps_the_order_of_the_layers(build, pixels):
    model = Classifier(build())
    assert [*map(type, trainable(model, pixels).modules())] == [*map(type, model.modules())]


def assert_is_the_convolution(kind, layer, *shape):
    """Against torch's own in double precision, with an activation in place behind it."""
    x = torch.randn(shape[0], layer.in_channels, *shape[1:], requires_grad=True)
    exact = copy.deepcopy(layer).double()(x.double())
    slope = torch.randn_like(exact)
    assert kind.suits(layer)
    found = kind(layer.requires_grad_(False))(x, layer.weight, layer.bias)
    assert type(found.grad_fn).__name__.startswith("_"), "torch's kernel ran instead"
    pairs = [(y, torch.autograd.grad(y.mul_(2), x, slope.to(y))[0]) for y in (found, exact)]
    torch.testing.assert_close(*pairs, rtol=0, atol=1e-4, check_dtype=False)


@pytest.mark.parametrize(
    ("kernel", "stride", "padding"),
    [
        *[(4, 2, 1), (7, 2, 3), (3, 2, 0), (4, 4, 0), (2, 3, 1), ((5, 2), 2, (2, 0))],
        *[(3, 1, 1), (5, 1, 0), (1, 1, 2), ((2, 5), 1, (0, 3))],
    ],
)
def test_a_stem_is_the_convolution(kernel, stride, padding):
    torch.manual_seed(0)
    assert_is_the_convolution(Stem, nn.Conv2d(3, 5, kernel, stride, padding), 2, 13, 10)


@pytest.mark.parametrize("shape", [(3, 8, 8), (3, 7, 7), (1, 14, 9), (12, 4, 3), (1, 3, 50)])
@pytest.mark.parametrize("bias", [True, False])
def test_winograd_is_the_convolution(shape, bias):
    torch.manual_seed(0)
    assert_is_the_convolution(Winograd, nn.Conv2d(128, 130, 3, padding=1, bias=bias), *shape)
