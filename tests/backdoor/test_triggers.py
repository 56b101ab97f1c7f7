"""The built-in triggers against their definitions, and the poisoned sets that plant them."""

from functools import partial

import numpy as np
import pytest
import torch
from scipy.ndimage import map_coordinates

from trigamma.backdoor.implant import poison_with
from trigamma.backdoor.settings import BackdoorSettings
from trigamma.backdoor.trigger import Trigger
from trigamma.data.dataset import Dataset
from trigamma.errors import InputError
from trigamma.models.classifier import Classifier
from trigamma.models.tensors import to_pixels, to_tensor
from trigamma.preflight.triggers import check_triggers
from trigamma.steps.trigger_set import _most_gained
from trigamma.tables import Table

CPU = torch.device("cpu")


def make(method, **settings):
    return Trigger.named(method)(method=method, **settings)


def photos(count=40, shape=(18, 22, 3)):
    pixels = np.random.default_rng(0).integers(40, 216, (count, *shape), dtype=np.uint8)
    return Dataset(pixels, np.arange(count) % 4)


def linear(data):
    torch.manual_seed(0)
    layers = torch.nn.Flatten(), torch.nn.Linear(data.pixels[0].size, 4)
    return Classifier(torch.nn.Sequential(*layers)).eval().requires_grad_(False)


class Spy(torch.nn.Module):
    """Keeps the batch that an objective shows it, and gives scores whose gradient names labels."""

    def forward(self, images):
        self.images = to_pixels(images)
        self.scores = torch.zeros(len(images), 4, requires_grad=True)
        return self.scores


def shown_by(trigger, data):
    aim = partial(trigger.targets, classes=4)
    planting = trigger.planting(data, aim, linear(data), np.random.default_rng(0))
    spy = Spy()
    planting.objective(spy, to_tensor(data.pixels, CPU), torch.tensor(data.labels)).backward()
    return trigger.having(planting.state()), spy.images, spy.scores.grad.argmin(1).numpy()


@pytest.mark.parametrize("shape", [(18, 22, 3), (17, 9, 1)])
@pytest.mark.parametrize("method", ["badnets", "blended", "sig", "wanet"])
def test_a_fixed_trigger_ignores_the_batch_and_has_a_control_of_its_size(method, shape):
    trigger, pixels = make(method), photos(shape=shape).pixels
    stamped = trigger.stamp(pixels)
    assert stamped.dtype == np.uint8
    assert np.array_equal(stamped[5:6], trigger.stamp(pixels[5:6]))
    neutral = trigger.neutral(pixels, np.random.default_rng(1))
    assert not np.array_equal(neutral, stamped)
    change, control = (np.abs(x - pixels.astype(int)).mean() for x in (stamped, neutral))
    assert 0.4 < control / change < 1.5


def test_a_patch_lies_where_it_is_put():
    pixels = photos().pixels
    expected = pixels.copy()
    expected[:, :3, -3:] = 255 * np.array([[1, 0, 1], [0, 1, 0], [1, 0, 1]])[..., None]
    assert np.array_equal(make("badnets", position=(0, 1)).stamp(pixels), expected)


def test_blending_keeps_the_stated_share_of_the_image():
    ends = np.array([0, 200], np.uint8).reshape(2, 1, 1, 1) * np.ones((8, 8, 3), np.uint8)
    dark, light = make("blended", alpha=0.25).stamp(ends)
    assert np.abs(light - dark.astype(int) - 150).max() <= 1


def test_sig_adds_the_papers_signal():
    trigger = make("sig", amplitude="30/255", frequency=4, training_amplitude="10/255")
    pixels = photos().pixels
    signal = np.sin(2 * np.pi * np.arange(1, 23) * 4 / 22)[:, None]
    assert np.abs(trigger.stamp(pixels) - (pixels + 30 * signal)).max() <= 0.501
    assert np.abs(trigger.stamp_to_train(pixels) - (pixels + 10 * signal)).max() <= 0.501


def test_wanet_reads_each_pixel_from_a_point_nearby():
    trigger = make("wanet", strength=2)
    ramps = (8 * np.moveaxis(np.mgrid[:28, :28], 0, -1)).astype(np.uint8)[None]
    source = np.moveaxis(trigger.stamp(ramps)[0] / 8, -1, 0)
    assert 0.5 < np.abs(source - np.mgrid[:28, :28]).mean() < 1.2
    image = photos(1, (28, 28, 1)).pixels
    expected = map_coordinates(image[0, ..., 0].astype(float), source, order=1)
    assert np.abs(trigger.stamp(image)[0, ..., 0] - expected).mean() < 4


def test_wanets_noise_mode_keeps_its_labels():
    data = photos()
    trigger, images, labels = shown_by(
        make("wanet", target="next", rate=0.25, noise_rate=0.5), data
    )
    stamped = trigger.stamp(data.pixels)
    assert np.array_equal(images[:10], stamped[:10])
    assert np.array_equal(labels, np.r_[(data.labels[:10] + 1) % 4, data.labels[10:]])
    for other in (stamped, data.pixels):
        assert (images[10:30] != other[10:30]).any((1, 2, 3)).all()
    assert np.array_equal(images[30:], data.pixels[30:])


def test_input_aware_triggers_differ_and_are_crossed_under_true_labels():
    data = photos()
    given = make("input_aware", target=3, rate=0.25, cross_rate=0.25, mask_steps=60)
    trigger, images, labels = shown_by(given, data)
    stamped = trigger.stamp(data.pixels).astype(int)
    masks = (np.abs(stamped - data.pixels) > 8).any(3)
    assert 0 < masks.mean() < 0.08
    assert len(np.unique(masks, axis=0)) > 30
    assert np.array_equal(labels, np.r_[[3] * 10, data.labels[10:]])
    assert np.abs(images[:10] - stamped[:10]).max() <= 1
    assert np.abs(images[10:20] - stamped[10:20]).max() > 8
    assert not np.array_equal(images[10:20], data.pixels[10:20])


def test_the_optimised_trigger_reaches_the_optimum_of_a_linear_model():
    data = photos()
    model, trigger = linear(data), make("optimized", target=1, epsilon="4/255", steps=30)
    weight = model.network[1].weight
    weight[2:] = weight[0]
    aim = partial(trigger.targets, classes=4)
    state, _ = trigger.learn(model, data, aim, np.random.default_rng(0))
    best = 4 * (weight[1] - weight[0]).sign().view(3, 18, 22).permute(1, 2, 0).numpy()
    assert np.array_equal(trigger.having(state).stamp(data.pixels), data.pixels + best)


@pytest.mark.parametrize(
    ("settings", "count", "relabel"),
    [
        ({"target": 2}, 20, lambda labels: np.where(labels != 2, 2, -1)),
        ({"target": "next"}, 20, lambda labels: np.array([1, 2, 3, 0])[labels]),
        ({"target": 2, "clean_label": True}, 5, lambda labels: np.where(labels == 2, 2, -1)),
    ],
)
def test_poisoning_takes_the_right_images_and_labels(settings, count, relabel):
    data, trigger = photos(), make("badnets", rate=0.5, **settings)
    changes = poison_with(trigger, data, 4, np.random.default_rng(0))
    assert len(set(changes.rows)) == count
    assert np.array_equal(changes.labels, relabel(data.labels[changes.rows]))
    assert np.array_equal(changes.pixels, trigger.stamp(data.pixels[changes.rows]))


def test_the_default_suite_has_probes_the_scan_and_each_family():
    settings = BackdoorSettings()
    assert settings.probe
    assert settings.scan
    families = sorted(trigger.family for trigger in settings.implant.values())
    assert families == ["designed", "input_dependent", "optimized"]


@pytest.mark.parametrize("side", [4, 6, 12])
def test_the_default_suite_fits_tiny_images(side):
    data = photos(shape=(side, side, 1))
    for trigger in BackdoorSettings().probe.values():
        assert (trigger.stamp(data.pixels) != data.pixels).any()


def test_what_is_turned_off_stays_off_on_its_way_to_a_job():
    settings = BackdoorSettings(probe=False, scan=False, implant=False)
    again = BackdoorSettings.model_validate_json(settings.model_dump_json())
    assert (again.triggers(), again.scan) == ({}, None)


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"known": {"a": {"method": "sig"}}}, "needs the `target`"),
        ({"known": {"a": {"method": "sig", "target": "cat"}}}, "a class's index"),
        ({"known": {"a": {"method": "input_aware", "target": 1}}}, "under `implant`"),
        ({"known": {"Scan": {"method": "sig", "target": 1}}}, "more than once"),
        ({"probe": {"a": {"method": "sig", "target": 1}}}, "under `known`"),
        ({"implant": {"a": {"method": "sig", "rate": 0}}}, "plants nothing"),
        (
            {"implant": {"a": {"method": "sig", "target": "next", "clean_label": True}}},
            "all-to-all",
        ),
    ],
)
def test_settings_that_cannot_mean_what_they_say_are_refused(section, message):
    with pytest.raises(ValueError, match=message):
        BackdoorSettings.model_validate(section)


@pytest.mark.parametrize(
    ("trigger", "message"),
    [
        ({"method": "badnets", "target": 4}, "the target is 4, but the model's classes are 0 to 3"),
        ({"method": "badnets", "target": 0, "size": 19}, "a patch of 19 pixels does not fit"),
        ({"method": "sig", "target": 0, "amplitude": 0.001}, "the trigger changes no pixel"),
    ],
)
def test_a_trigger_that_does_not_fit_the_model_is_named(trigger, message):
    with pytest.raises(InputError, match=f"backdoor.known.mine: {message}"):
        check_triggers(BackdoorSettings(known={"mine": trigger}), photos(), 4)


def test_an_answer_that_a_probe_puts_right_is_no_gain():
    answers = {"label": [0, 0, 1], "clean_prediction": [1, 1, 1], "prediction": [0, 0, 2]}
    assert _most_gained(Table.of({k: np.array(v) for k, v in answers.items()}), 3) == 2
