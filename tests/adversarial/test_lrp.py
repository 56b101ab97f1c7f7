import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from zennit.canonizers import SequentialMergeBatchNorm
from zennit.composites import EpsilonPlus
from zennit.core import Composite
from zennit.layer import Sum
from zennit.rules import Epsilon, WSquare

from trigamma.adversarial.craft import craft
from trigamma.adversarial.methods.lrp import LRP, label_signs
from trigamma.adversarial.relevance import Explained
from trigamma.data.dataset import Dataset
from trigamma.models.classifier import Classifier
from trigamma.models.fast import accelerate
from trigamma.models.tensors import to_tensor

SHAPE = (12, 12, 3)
PIXELS = np.random.default_rng(0).integers(0, 256, (6, *SHAPE), dtype=np.uint8)
LEVELS = to_tensor(PIXELS, torch.device("cpu")).float()


class Net(nn.Module):
    """Layers, and a function that says how they are wired."""

    def __init__(self, wiring, **layers):
        super().__init__()
        self.wiring = wiring
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, x):
        return self.wiring(self, x)


def conv(before=4, after=4, bias=True, **options):
    return nn.Conv2d(before, after, 3, padding=1, bias=bias, **options)


def norm(width=4):
    """Some scales are negative, which turns z⁺ round."""
    layer = nn.BatchNorm2d(width)
    for values in (layer.weight, layer.bias, layer.running_mean):
        nn.init.normal_(values, std=0.7)
    nn.init.uniform_(layer.running_var, 0.5, 2)
    return layer


def head(classes=5, bias=True):
    return nn.Sequential(nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(16, classes, bias))


def around(middle, **layers):
    """A small network with `middle(net, x)` between its first convolution and its head."""
    return Net(lambda n, x: n.head(middle(n, n.stem(x))), stem=conv(3), **layers, head=head())


def classifier(network, **options):
    return Classifier(network, [0.4, 0.5, 0.6], [0.2, 0.3, 0.25], **options).eval()


def ours(model, label=1, dtype=torch.double):
    explained = Explained(copy.deepcopy(model).to(dtype).requires_grad_(False), LEVELS.to(dtype))
    scores = explained.scores.detach()
    return explained.relevance(scores * F.one_hot(torch.tensor(label), scores.shape[1]))


def zennits(model, label=1, merge=True):
    model = copy.deepcopy(model).double()
    first = next(m for m in model.modules() if isinstance(m, nn.Conv2d))
    usual = EpsilonPlus(1e-12, 1e-12, zero_params="bias")

    def rule(context, name, module):
        if module is first:
            return WSquare(1e-12, zero_params="bias")
        if isinstance(module, nn.Linear) or (isinstance(module, nn.BatchNorm2d) and not merge):
            return Epsilon(1e-12)
        return usual.module_map(context, name, module)

    inputs = model.normalise(LEVELS.double()).contiguous().requires_grad_()
    with Composite(rule, [SequentialMergeBatchNorm()] * merge).context(model.network) as network:
        scores = network(inputs)
        start = scores.detach() * F.one_hot(torch.tensor(label), scores.shape[1])
        return torch.autograd.grad(scores, inputs, start)[0]


def assert_close(actual, expected, tolerance=1e-4):
    assert expected.abs().amax((1, 2, 3)).min() > 0
    assert (actual - expected).abs().max() <= tolerance * expected.abs().max()


def seeds_of(model, pixels=PIXELS):
    return Dataset(pixels, model.predict(pixels))


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture
def model():
    return classifier(around(lambda n, x: F.relu(n.a(F.relu(x))), a=conv()))


@pytest.mark.parametrize("pool", [nn.MaxPool2d(2), nn.AvgPool2d(2)], ids=str)
@pytest.mark.parametrize(
    "kind", [nn.ReLU, nn.ELU, nn.LeakyReLU, nn.SiLU, nn.ReLU6, nn.Hardswish, nn.GELU, nn.Tanh]
)
def test_plain_networks_match_zennit_folded_or_not(kind, pool):
    layers = [conv(3), norm(), kind(), pool, conv(groups=2), norm(), kind(), nn.Dropout()]
    model = classifier(nn.Sequential(*layers, conv(stride=2), kind(), head()))
    expected = zennits(model)
    for module in model.modules():
        if hasattr(module, "inplace"):
            module.inplace = True
    assert_close(ours(model), expected)
    fast = accelerate(model, PIXELS)
    assert "fold_batch_norm" in fast.changes
    assert_close(ours(fast.model, dtype=torch.float), expected, 1e-3)


def residual_layers():
    return {
        "stem": conv(3, 2),
        "a": conv(2, 4, stride=2),
        "norm": norm(),
        "b": conv(),
        "c": conv(),
        "linear": nn.Linear(8, 5),
    }


def shortcut(x):
    return F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, 1, 1))


def written_freely(n, x):
    x = torch.relu(n.stem(x))
    x = F.relu(n.norm(n.a(x)) + shortcut(x), inplace=True)
    out = n.b(n.b(x).relu_())
    out += x
    out = out.clamp(min=0)
    both = torch.cat([out, F.elu_(n.c(out))], 1).mean((2, 3), keepdim=True)
    return n.linear(both.view(len(both), -1).relu_())


def written_for_zennit(n, x):
    x = n.relu(n.stem(x))
    x = n.relu(n.sum(torch.stack([n.norm(n.a(x)), shortcut(x)], -1)))
    out = n.relu(n.second_sum(torch.stack([n.again(n.relu(n.b(x))), x], -1)))
    both = n.pool(torch.cat([out, n.elu(n.c(out))], 1))
    return n.linear(n.relu(both.flatten(1)))


def test_functional_and_in_place_residuals_match_zennit_on_modules():
    layers = residual_layers()
    modules = {"relu": nn.ReLU(), "elu": nn.ELU(), "sum": Sum(), "pool": nn.AdaptiveAvgPool2d(1)}
    # Zennit remembers only the last call of a module.
    modules |= {"again": copy.deepcopy(layers["b"]), "second_sum": Sum()}
    expected = zennits(classifier(Net(written_for_zennit, **layers, **modules)))
    assert_close(ours(classifier(Net(written_freely, **layers))), expected)


def test_a_batch_norm_that_follows_no_convolution_takes_the_epsilon_rule():
    model = classifier(nn.Sequential(conv(3), nn.ReLU(), norm(), nn.ReLU(), conv(), head()))
    assert_close(ours(model), zennits(model, merge=False))


def test_relevance_is_conserved_without_biases():
    layers = residual_layers()
    for name, values in nn.ModuleDict(layers).state_dict().items():
        if name.endswith(("bias", "running_mean")):
            values.zero_()
        elif values.ndim == 4:
            # Under z⁺, a neuron with no positive input keeps its relevance.
            values[:, :, 1].abs_()
    layers["norm"].weight.data.abs_()
    model = classifier(Net(written_freely, **layers))
    np.testing.assert_allclose(ours(model).sum((1, 2, 3)), model.score(PIXELS)[:, 1], rtol=1e-3)


def test_normalising_inside_the_network_changes_nothing(model):
    inside = Net(lambda n, x: n.rest((x - n.outer.mean) / n.outer.std), outer=model)
    inside.rest = model.network
    assert_close(ours(Classifier(inside).eval()), ours(model))


def test_the_gradient_shares_the_forward_pass_unharmed():
    model = classifier(Net(written_freely, **residual_layers())).requires_grad_(False)
    explained = Explained(model, LEVELS)
    explained.relevance(explained.scores.detach())
    inputs = model.normalise(LEVELS).requires_grad_()
    (expected,) = torch.autograd.grad(model.logits(inputs).sum(), inputs)
    assert_close(torch.autograd.grad(explained.scores.sum(), explained.inputs)[0], expected)


class Mystery(torch.autograd.Function):
    forward = staticmethod(lambda _context, x: 2 * x)
    backward = staticmethod(lambda _context, slope: 2 * slope)


def attend(n, x):
    tokens = x.flatten(2).transpose(1, 2)
    return n.layer(tokens, tokens, tokens)[0].transpose(1, 2).reshape(x.shape)


def overwrite(_n, x):
    x[:, 0] = x[:, 1] + 1
    return x


@pytest.mark.parametrize(
    ("middle", "layer", "named"),
    [
        (lambda _n, x: x * x.mean((2, 3), keepdim=True).sigmoid(), None, "product of activations"),
        (lambda _n, x: x @ x, None, "product of activations"),
        (lambda _n, x: torch.div(torch.ones(1), x), None, "div"),
        (lambda _n, x: x.softmax(2) + x, None, "softmax"),
        (lambda _n, x: F.scaled_dot_product_attention(x, x, x), None, "scaled_dot_product"),
        (lambda _n, x: Mystery.apply(x), None, "Mystery"),
        (lambda _n, x: x.detach(), None, "without gradients"),
        (lambda n, x: n.layer(x), nn.LayerNorm(12), "layer_norm"),
        (lambda n, x: n.layer(x), nn.GroupNorm(2, 4), "group_norm"),
        (lambda n, x: n.layer(x), nn.InstanceNorm2d(4), "instance_norm"),
        (lambda n, x: n.layer(x), nn.BatchNorm2d(4, track_running_stats=False), "own statistics"),
        (lambda n, x: n.layer(x), nn.ConvTranspose2d(4, 4, 3), "conv_transpose2d"),
        (attend, nn.MultiheadAttention(4, 1, batch_first=True), "multi_head_attention"),
        (overwrite, None, "part of a tensor"),
    ],
)
def test_an_operation_without_a_rule_is_named(middle, layer, named):
    reason = LRP(method="lrp").obstacle(classifier(around(middle, layer=layer)), SHAPE)
    assert named in reason.en


def test_covered_models_meet_no_obstacle_and_stay_trainable():
    model = classifier(Net(written_freely, **residual_layers()))
    assert LRP(method="lrp").obstacle(model, SHAPE) is None
    assert all(p.requires_grad for p in model.parameters())


def test_the_attack_is_the_patents_loop_with_zennits_heatmaps(model, monkeypatch):
    seeds = seeds_of(model)
    label = int(seeds.labels[0])
    assert (seeds.labels == label).all()
    pairs = craft(model, seeds, LRP(method="lrp", steps=6))
    original, x, masks = LEVELS, LEVELS, []
    for _ in range(6):
        monkeypatch.setitem(globals(), "LEVELS", x)
        heatmap = zennits(model, label).sum(1, keepdim=True)
        masks.append(heatmap > heatmap.mean((2, 3), keepdim=True))
        x = x.clone().requires_grad_()
        F.cross_entropy(model(x), torch.tensor(seeds.labels)).backward()
        x = torch.where(masks[-1], x + 2 * x.grad.sign(), x).detach()
        x = x.clamp(original - 8, original + 8).clamp(0, 255)
    assert not torch.equal(masks[0], masks[-1])
    assert np.array_equal(pairs.images, x.permute(0, 2, 3, 1))
    assert np.array_equal(pairs.columns["mask"], 255 * masks[0].permute(0, 2, 3, 1))
    np.testing.assert_allclose(
        pairs.columns["mask_share"], torch.stack(masks).double().mean((0, 2, 3, 4))
    )


def test_the_stored_heatmap_can_be_scaled_back(model):
    seeds = seeds_of(model)
    columns = craft(model, seeds, LRP(method="lrp", steps=2)).columns
    low, high = (columns[k].reshape(-1, 1, 1, 1) for k in ("heatmap_min", "heatmap_max"))
    restored = torch.tensor(low + columns["heatmap"] / 255 * (high - low))
    assert_close(restored, zennits(model, int(seeds.labels[0])).sum(1)[..., None], 1 / 200)


def test_every_step_runs_on_fooled_samples_and_is_counted(model):
    attack = LRP(method="lrp", epsilon=0.5, steps=8)
    with torch.no_grad():
        model.network.head[2].bias -= model(LEVELS).mean(0)
    for variant in (attack, *attack.controls().values()):
        pairs = craft(model, seeds_of(model), variant)
        assert not pairs.resisted.all()
        judged = len(PIXELS)
        assert pairs.forward_passes + pairs.backward_passes - judged == 6 * variant.passes(5)


def test_the_random_mask_has_the_same_area_in_other_places(model):
    attack, seeds = LRP(method="lrp", steps=4), seeds_of(model)
    guided = craft(model, seeds, attack)
    random, whole = (
        craft(model, seeds, attack.controls()[k]) for k in ("random_mask", "whole_image")
    )
    assert np.array_equal(random.columns["mask_share"], guided.columns["mask_share"])
    for name in ("mask", "mask_union"):
        first, second = guided.columns[name], random.columns[name]
        assert np.array_equal(first.sum((1, 2, 3)), second.sum((1, 2, 3)))
        assert (first != second).any((1, 2, 3)).all()
    for pairs in (guided, random):
        assert not (pairs.images != PIXELS)[pairs.columns["mask_union"][..., 0] == 0].any()
    assert (whole.images != PIXELS).any(3).mean() > 0.9
    alone = craft(model, seeds[4:], attack.controls()["random_mask"], sample_ids=[4, 5])
    assert np.array_equal(alone.images, random.images[4:])


def test_both_classes_of_a_single_logit_have_a_heatmap():
    layers = {"stem": conv(3), "head": head(1)}
    network = Net(lambda n, x: F.pad(n.head(n.stem(x).relu()), (1, 0)), **layers)
    explained = Explained(classifier(network).requires_grad_(False), LEVELS)
    scores = explained.scores.detach()
    first, second = (
        explained.relevance(scores * label_signs(scores, torch.full((6,), label)))
        for label in (0, 1)
    )
    assert_close(first, -second)


def test_multi_label_images_with_no_class_have_a_mask(model):
    model.multilabel = True
    with torch.no_grad():
        model.network.head[2].bias -= model(LEVELS).sort(0).values[-2] + 1e-4
    seeds = seeds_of(model)
    assert set(seeds.labels.any(1)) == {True, False}
    pairs = craft(model, seeds, LRP(method="lrp"))
    assert (pairs.columns["mask_share"] > 0.1).all()
    assert not pairs.resisted.all()
