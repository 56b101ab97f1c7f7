import collections
import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from trigamma.errors import InputError
from trigamma.models.classifier import Classifier
from trigamma.models.outputs import Reader

Pair = collections.namedtuple("Pair", "features logits")


class Headed(nn.Module):
    """A linear model that is sure enough to saturate, and then `head`."""

    def __init__(self, head, classes=3, gain=2000):
        super().__init__()
        torch.manual_seed(0)
        self.linear, self.head, self.gain = nn.Linear(192, classes), head, gain

    def true(self, x):
        return self.gain * self.linear(x.flatten(1) - 0.5)

    def forward(self, x):
        return self.head(self.true(x))


HEADS = {
    "logits": lambda z: z,
    "softmax module": nn.Softmax(1),
    "softmax function": lambda z: F.softmax(z, dim=-1),
    "softmax by keyword": lambda z: torch.softmax(input=z, dim=1),
    "log-softmax": nn.LogSoftmax(1),
    "log of softmax": lambda z: (z.softmax(1) + 1e-9).log(),
    "exp of log-softmax": lambda z: z.log_softmax(1).exp(),
    "softmax twice": lambda z: z.softmax(1).log_softmax(1),
    "sigmoid": nn.Sigmoid(),
    "sigmoid in place": lambda z: z.sigmoid_(),
    "squeezed map": lambda z: z[..., None, None].softmax(1).squeeze(),
    "map": lambda z: z[..., None, None],
    "double": lambda z: z.double(),
    "tuple": lambda z: (z.softmax(1), z.sum(1)),
    "label first": lambda z: [z.argmax(1), z],
    "named tuple": lambda z: Pair(z[:, :2], z),
    "dict": lambda z: {"hidden": z[:, :2], "logits": z, "loss": None},
    "unused softmax": lambda z: (z, (-z).softmax(1)),
}


@pytest.mark.parametrize("count", [1, 3, 5])
@pytest.mark.parametrize("head", HEADS)
def test_true_logits_and_gradients_come_out(head, count, inputs):
    network = Headed(HEADS[head])
    x = inputs[:count].requires_grad_()
    model = Classifier(network)
    for use in (model.eval(), model.train(), copy.deepcopy(model).eval()):
        scores = use.logits(x)
        torch.testing.assert_close(scores, network.true(x))
        [gradient] = torch.autograd.grad(scores[:, 1].sum(), x)
        torch.testing.assert_close(gradient[0].flatten(), 2000 * network.linear.weight[1])


def test_a_softmax_that_only_evaluation_applies(inputs):
    network = Headed(lambda z: z if network.training else z.softmax(1))
    model = Classifier(network)
    torch.testing.assert_close(model.train().logits(inputs), network.true(inputs))
    torch.testing.assert_close(model.eval().logits(inputs), network.true(inputs))


@pytest.mark.parametrize(
    "head",
    [lambda z: z.exp() / z.exp().sum(1, True), lambda z: (z.softmax(1) + (-z).softmax(1)) / 2],
)
def test_other_probabilities_give_their_logarithm(head, inputs):
    network = Headed(head, gain=5)
    torch.testing.assert_close(Classifier(network).logits(inputs), network(inputs).log())


@pytest.mark.parametrize("head", [lambda z: z, lambda z: z[:, 0], lambda z: z.sigmoid().squeeze()])
def test_one_logit_becomes_two(head, inputs, pixels):
    network = Headed(head, classes=1, gain=3)
    model = Classifier(network).eval()
    chance = network.true(inputs)[:, 0].sigmoid()
    torch.testing.assert_close(model.logits(inputs).softmax(1)[:, 1], chance)
    assert model.gives_gradients(pixels)
    threshold = chance.sort().values[1:3].mean().item()
    model.reader = Reader(thresholds=[threshold])
    assert model.predict(pixels).tolist() == (chance > threshold).tolist()


@pytest.mark.parametrize(
    ("head", "stated"),
    [(lambda z: z, False), (torch.sigmoid, False), (lambda z: 1 / (1 + (-z).exp()), True)],
)
def test_multilabel_thresholds_decide_but_do_not_train(head, stated, inputs, pixels):
    network, thresholds = Headed(head, gain=10), [0.1, 0.5, 0.9]
    reader = Reader(True, thresholds, probabilities=stated)
    model = Classifier(network, multilabel=True, reader=reader).eval()
    expected = network.true(inputs).sigmoid() > torch.tensor(thresholds)
    assert not torch.equal(expected, network.true(inputs) > 0)
    np.testing.assert_array_equal(model.predict(pixels), expected)
    torch.testing.assert_close(
        model.train().logits(inputs), network.true(inputs), atol=1e-4, rtol=0
    )


def test_output_key_picks_among_several(inputs):
    network = Headed(lambda z: (z[:, :2], z))
    assert Classifier(network, reader=Reader(key=1)).logits(inputs).shape == (5, 3)


@pytest.mark.parametrize(
    ("head", "reader", "cause"),
    [
        (lambda z: z.argmax(1), Reader(), "torch.int64 tensor"),
        (lambda z: z[..., None].expand(-1, -1, 4), Reader(), r"\[5, 3, 4\]"),
        (lambda z: {"a": z}, Reader(key="b"), r"\(a\) is `output_key: b`"),
        (lambda z: z, Reader(thresholds=[0.3]), "task: multilabel"),
        (lambda z: z, Reader(True, [0.3, 0.4]), "2 values, but the model has 3"),
    ],
)
def test_unusable_outputs_are_refused(head, reader, cause, pixels):
    with pytest.raises(InputError, match=cause):
        Classifier(Headed(head), reader=reader).eval().score(pixels)


@pytest.mark.parametrize(
    "head", [torch.Tensor.detach, torch.round, lambda z: torch.tensor(z.numpy())]
)
def test_a_model_without_gradients_says_so(head, pixels):
    model = Classifier(Headed(head)).eval().requires_grad_(False)
    assert not model.gives_gradients(pixels)
    assert model.score(pixels).shape == (5, 3)


def test_a_network_may_change_its_input(inputs):
    x = (inputs - 0.5).requires_grad_()
    Classifier(nn.Sequential(nn.ReLU(inplace=True), Headed(lambda z: z))).logits(x)
    torch.testing.assert_close(x, inputs - 0.5)
