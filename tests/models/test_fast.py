import pytest
import torch
from torch import nn

from trigamma.models.classifier import Classifier
from trigamma.models.fast import accelerate, attempt, channels_last


def scores_and_gradient(model, inputs):
    levels = (255 * inputs).requires_grad_()
    scores = model(levels)
    return scores, torch.autograd.grad(scores[:, 0].sum(), levels)[0]


def test_a_model_that_calls_view_takes_every_speed_up(build, pixels, inputs):
    model = Classifier(nn.Sequential(build(), nn.Softmax(1))).eval()
    before = {key: value.clone() for key, value in model.state_dict().items()}
    fast = accelerate(model, pixels)
    assert fast.changes == ["frozen", "fold_batch_norm", "channels_last"]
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
    assert accelerate(Classifier(network).eval(), pixels).changes == ["frozen", "channels_last"]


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


def test_an_attempt_can_be_trained_without_touching_the_original(build, inputs):
    model = Classifier(build()).eval()
    expected = model(255 * inputs).detach()
    changed = attempt(channels_last, model, 255 * inputs, expected).train()
    changed(255 * inputs).square().sum().backward()
    for parameter in changed.parameters():
        parameter.data -= parameter.grad
    assert torch.equal(model(255 * inputs), expected)
    assert all(parameter.grad is None for parameter in model.parameters())
