import numpy as np
import pytest
import torch
from torch import nn

from tests.adversarial.toys import labelled, pictures, small_cnn
from trigamma.adversarial.craft import craft
from trigamma.adversarial.methods.advgan import AdvGAN
from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.models.classifier import Classifier

SHAPE = (8, 8, 1)


def advgan(**settings):
    return AdvGAN(method="advgan", **{"training_passes": 128} | settings)


def linear(shape=SHAPE, classes=2, multilabel=False):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Flatten(), nn.Linear(np.prod(shape), classes, bias=False))
    return Classifier(network, [0.5], [0.25], multilabel).eval()


def same(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize(("norm", "epsilon", "dual"), [("linf", 8 / 255, 1), ("l2", 0.25, 2)])
@pytest.mark.parametrize("multilabel", [False, True])
def test_it_nears_the_optimum_of_a_linear_model_on_unseen_images(norm, epsilon, dual, multilabel):
    model = linear(classes=1 if multilabel else 2, multilabel=multilabel)
    pixels = np.random.default_rng(0).integers(32, 224, (600, *SHAPE), dtype=np.uint8)
    data = labelled(model, pixels)
    data = data[data.labels.reshape(-1) == 1]
    known, seeds = data[:200], data[200:]
    attack = advgan(norm=norm, epsilon=epsilon, training_passes=2000, learning_rate=0.01)
    learned, log = attack.learn(model, known, 0)
    pairs = craft(model, seeds, attack, learned=learned)

    signs = np.array([1] if multilabel else [-1, 1])
    weight = signs @ model.network[1].weight.detach().numpy() / 0.25
    drop = (model.score(seeds.pixels) - model.score(pairs.images)) @ signs
    assert drop.mean() > 0.6 * epsilon * np.linalg.norm(weight, dual)
    assert log[-1]["passes"] == 2 * 32 * (1000 // 32)
    assert (pairs.forward_passes, pairs.backward_passes) == (2 * len(seeds), 0)


def test_the_seed_alone_decides_the_generator():
    model = small_cnn(SHAPE, 3, False)
    data = labelled(model, pictures(16, SHAPE, seed=0))
    before = {name: value.clone() for name, value in model.state_dict().items()}
    first, log = advgan().learn(model, data, 1)
    state = torch.manual_seed(99).get_state()
    with torch.no_grad():
        second, second_log = advgan().learn(model, data, 1)
    assert same(first, second)
    assert log == second_log
    assert not same(first, advgan().learn(model, data, 2)[0])
    assert torch.equal(torch.get_rng_state(), state)
    assert same(before, model.state_dict())


@pytest.mark.parametrize("weight", ["gan_weight", "hinge_weight"])
def test_each_loss_shapes_the_generator(weight):
    model = linear()
    data = labelled(model, pictures(16, SHAPE, seed=0))
    trained = [
        advgan(norm="l2", learning_rate=0.1, training_passes=256, **{weight: value}).learn(
            model, data, 0
        )[0]
        for value in (0, 1)
    ]
    assert not same(*trained)


@pytest.mark.parametrize("shape", [(1, 1, 3), (5, 37, 1), (66, 63, 3)])
def test_any_image_size_from_a_mapped_file(shape, tmp_path):
    model = linear(shape)
    pixels = np.random.default_rng(0).integers(0, 256, (16, *shape), dtype=np.uint8)
    np.save(tmp_path / "pixels.npy", pixels)
    data = Dataset(np.load(tmp_path / "pixels.npy", mmap_mode="r"), model.predict(pixels))
    learned, log = advgan().learn(model, data, 0)
    assert 0 < log[-1]["passes"] <= (64 if shape[0] > 64 else 128)
    assert (craft(model, data, advgan(), learned=learned).images != pixels).any()


def test_no_images_is_an_input_error():
    empty = Dataset(np.zeros((0, *SHAPE), np.uint8), np.zeros(0, np.int64))
    with pytest.raises(InputError, match="no images"):
        advgan().learn(linear(), empty, 0)
