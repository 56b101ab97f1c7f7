import gc
import weakref

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from tests.coverage import plain
from trigamma.coverage.layers import layer_rows
from trigamma.coverage.meter import Meter
from trigamma.coverage.probe import Probe
from trigamma.coverage.settings import Measures
from trigamma.coverage.structure import parse
from trigamma.models.classifier import Classifier
from trigamma.models.tensors import to_tensor


def wrap(network):
    return Classifier(network).eval().requires_grad_(False)


def noise(count, side=9, seed=0):
    return np.random.default_rng(seed).integers(256, size=(count, side, side, 3), dtype=np.uint8)


class Knotty(nn.Module):
    """One in-place ReLU for everything, a shortcut, a module used twice and a functional pool."""

    def __init__(self):
        super().__init__()
        self.shortcut = nn.Conv2d(4, 6, 1)
        self.relu = nn.ReLU(inplace=True)
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4))
        self.twice = nn.Conv2d(4, 4, 3, padding=1)
        self.main, self.norm = nn.Conv2d(4, 6, 3, padding=1), nn.BatchNorm2d(6)
        self.last, self.unused = nn.Conv2d(6, 5, 1), nn.Conv2d(1, 1, 1)
        self.head = nn.Linear(5, 3)
        for norm in (self.stem[1], self.norm):
            # A negative scale turns the largest entry into the smallest.
            norm.weight.data = torch.linspace(-2, 3, norm.num_features)
            norm.running_mean.normal_(0, 0.1)

    def maps(self, x):
        a = self.relu(self.stem(x))
        b = F.leaky_relu(self.twice(a), -0.5)
        c = self.twice(b).tanh_()
        d = self.norm(self.main(F.max_pool2d(c, 3, 2, 1)))
        d += self.shortcut(c[:, :, ::2, ::2])
        d = self.relu(d)
        return a, b, c, d, self.last(d)

    def forward(self, x):
        return self.head(self.maps(x)[-1].mean((2, 3)))


@pytest.fixture(scope="module")
def knotty():
    torch.manual_seed(0)
    return wrap(Knotty())


def maps_of(model, pixels):
    return [m.numpy() for m in model.network.maps(to_tensor(pixels, model.device) / 255)]


def table(model, side=9):
    rows = layer_rows(model, parse(model, to_tensor(noise(1, side), model.device)))
    return {(row["name"], row["call"]): row for row in rows}


def test_a_network_worked_out_on_paper():
    """Channel 0 is relu(x), and channel 1 is relu(5.5 - x). A pool of two columns follows."""
    convolution = nn.Conv2d(1, 2, 1)
    convolution.weight.data = torch.tensor([255.0, -255.0]).view(2, 1, 1, 1)
    convolution.bias.data = torch.tensor([0.0, 5.5])
    model = wrap(nn.Sequential(convolution, nn.ReLU(), nn.MaxPool2d((1, 2)), nn.Flatten()))
    images = np.array([[[1, 2], [9, 8]], [[7, 7], [6, 9]], [[3, 3], [3, 3]]], np.uint8)[..., None]
    first = [{(0, 1, 0), (1, 0, 0)}, {(0, 0, 1), (0, 1, 0), (1, 0, 0)}]
    # In the second image channel 1 is silent, and the upper window of channel 0 is flat.
    second = [{(0, 1, 1)}, {(0, 1, 1)}]
    assert plain.measured(model, images[:1]) == first
    assert plain.measured(model, images[1:2]) == second
    assert plain.measured(model, images[2:]) == [set(), set()]
    assert plain.measured(model, images) == [a | b for a, b in zip(first, second, strict=True)]
    # Summed, the channels are [[8, 9], [15, 17]] and [[4.5, 3.5], [0, 0]].
    summed = [{(0, 1, 1), (1, 0, 0)}, {(0, 0, 1), (0, 1, 1), (1, 0, 0)}]
    assert plain.measured(model, images[:2], group_size=2) == summed


@pytest.mark.parametrize("group_size", [1, 3, 50])
@pytest.mark.parametrize("batch_size", [1, 4, None])
def test_principal_neurons_match_plain_loops(knotty, group_size, batch_size):
    maps = maps_of(knotty, noise(11))
    expected = [plain.convolution(m, group_size) for m in maps]
    expected.append(plain.max_pool(maps[2], 3, 2, 1, group_size=group_size))
    assert all(expected)
    assert plain.measured(knotty, noise(11), batch_size, group_size=group_size) == expected


@pytest.mark.parametrize(
    ("pool", "window"),
    [
        (nn.MaxPool2d(2), (2, 2, 0, 1)),
        (nn.MaxPool2d(2, 1, 1, dilation=2), (2, 1, 1, 2)),
        (nn.AdaptiveMaxPool2d(3), (3, 3, 0, 1)),
    ],
)
def test_pools_with_ties_match_plain_loops(pool, window):
    same = nn.Conv2d(3, 3, 1, bias=False)
    nn.init.dirac_(same.weight)
    pixels = noise(2) // 200
    maps = pixels.transpose(0, 3, 1, 2)
    expected = [plain.convolution(maps), plain.max_pool(maps, *window)]
    assert plain.measured(wrap(nn.Sequential(same, pool, nn.Flatten())), pixels) == expected


def test_the_other_criteria_match_plain_loops(knotty):
    meter = Meter(Probe(knotty, noise(2)), Measures(threshold=0.3, top_k=2, sections=7))
    meter.profile(profile := noise(6, seed=1))
    meter.add(pixels := noise(8))
    counts = [c for place, c in meter.counts().items() if place.kind == "convolution"]
    for count, *maps in zip(counts, maps_of(knotty, pixels), maps_of(knotty, profile), strict=True):
        expected = plain.classical(*maps, 0.3, 2, 7)
        assert {key: count[key][0] for key in expected} == expected
        assert count["multisection"][1] == 7 * count["neuron"][1] == 7 * maps[0].shape[1]


@pytest.mark.parametrize("group_size", [1, 3])
def test_coverage_never_falls(knotty, group_size):
    meter = Meter(Probe(knotty, noise(2)), Measures(group_size=group_size))
    for part in np.array_split(noise(20), 5):
        before = {name: flags.clone() for name, flags in meter.state.items()}
        meter.add(part)
        assert all((meter.state[name] >= before[name]).all() for name in before)
        assert meter.state["principal"].sum() > before["principal"].sum()


def test_order_and_batch_size_do_not_matter(knotty):
    pixels = noise(40)
    # A flat background, where entries tie.
    pixels[:, :5] = 0
    expected = plain.measured(knotty, pixels)
    for size in (1, 2, 7):
        assert (
            plain.measured(knotty, np.random.default_rng(size).permutation(pixels), size)
            == expected
        )


def test_the_table_is_depth_first_and_follows_the_data(knotty):
    rows = table(knotty)
    names = [name for name, _ in rows if name not in ("(model)", "max_pool")]
    assert list(dict.fromkeys(names)) == [name for name, _ in knotty.network.named_modules()][1:]
    found = {k: (r["map"], r["through"], r["activation"]) for k, r in rows.items() if "map" in r}
    assert found == {
        ("stem.0", 1): ([4, 9, 9], ["batch_norm"], "relu"),
        ("twice", 1): ([4, 9, 9], [], "leaky_relu"),
        ("twice", 2): ([4, 9, 9], [], "tanh"),
        ("max_pool", 1): ([4, 9, 9], [], None),
        ("main", 1): ([6, 5, 5], ["batch_norm", "residual"], "relu"),
        ("shortcut", 1): ([6, 5, 5], ["residual"], "relu"),
        ("last", 1): ([5, 5, 5], [], None),
        ("head", 1): ([3], [], None),
    }
    assert rows["shortcut", 1]["same_as"] == "main"
    assert (rows["stem.0", 1]["depth"], rows["stem.0", 1]["type"]) == (2, "Conv2d")
    assert ("unused", 0) in rows
    window = [rows["max_pool", 1][key] for key in ("kernel_size", "stride", "padding", "dilation")]
    assert window == [[3, 3], [2, 2], [1, 1], [1, 1]]


class Then(nn.Module):
    def __init__(self, rest):
        super().__init__()
        self.convolution, self.rest = nn.Conv2d(3, 3, 1), rest

    def forward(self, x):
        return self.rest(self.convolution(x) * 8, x).flatten(1)


@pytest.mark.parametrize(
    ("rest", "activation", "read"),
    [
        (lambda y, _: y * y.sigmoid(), "silu", F.silu),
        (lambda y, _: nn.ReLU6()(y), "relu6", F.relu6),
        (lambda y, _: y * F.softplus(y).tanh(), "mish", F.mish),
        (lambda y, _: torch.ops.aten.relu.default(-2 * y), "relu", lambda y: (-2 * y).relu()),
        # Without an activation, the map is read before another branch joins it.
        (lambda y, x: y + x, None, lambda y: y),
    ],
)
def test_activations_that_are_written_out(rest, activation, read):
    torch.manual_seed(1)
    model = wrap(Then(rest))
    assert table(model)["convolution", 1]["activation"] == activation
    maps = read(8 * model.network.convolution(to_tensor(noise(5), model.device) / 255))
    assert plain.measured(model, noise(5)) == [plain.convolution(maps.numpy())]


def test_a_model_that_takes_images_one_by_one():
    class Looped(Then):
        def forward(self, x):
            return torch.cat([self.convolution(image[None]).relu() for image in x]).flatten(1)

    model = wrap(Looped(None))
    maps = model.network.convolution(to_tensor(noise(5), model.device) / 255).relu()
    assert plain.measured(model, noise(5)) == [plain.convolution(maps.numpy())]


def test_hooks_come_off_after_an_error_and_no_map_is_kept(knotty):
    probe, seen = Probe(knotty, noise(2)), []

    def fail(*_):
        raise KeyError

    with pytest.raises(KeyError):
        probe.run(noise(2), probe.structure.sites, fail)
    probe.run(noise(2), probe.structure.sites, lambda _, maps: seen.append(weakref.ref(maps)))
    gc.collect()
    assert len(seen) >= 7
    assert all(map_() is None for map_ in seen)
    for module in (*knotty.modules(), *probe.fast.model.modules()):
        assert not module._forward_hooks
        assert not module._forward_pre_hooks
    assert not torch.overrides._get_current_function_mode_stack()
