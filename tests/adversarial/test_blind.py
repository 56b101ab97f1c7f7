"""Noise and interference are what their names say, by SciPy, Pillow and plain arithmetic."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats
from torch import nn

import trigamma
from tests.adversarial.toys import attack_of, labelled, pictures
from trigamma.adversarial.craft import craft
from trigamma.errors import InputError
from trigamma.models.classifier import Classifier

SHAPE = (24, 32, 3)
PIXELS = pictures(6, SHAPE)
GREY = np.full((6, *SHAPE), 128, np.uint8)


class Departure(nn.Module):
    """Never wrong, but the less sure the farther an image is from the nearest that it knows."""

    def __init__(self, pixels):
        super().__init__()
        self.known = pixels.transpose(0, 3, 1, 2).astype(np.float32) / 255

    def forward(self, images):
        gaps = (images[:, None] - images.new_tensor(self.known)).square().mean((2, 3, 4))
        return nn.functional.pad(gaps.amin(1, keepdim=True) - 2, (1, 0))


def worst(method, pixels=PIXELS, seed=0, **settings):
    """The images that the method changes most, and their strengths."""
    model = Classifier(Departure(pixels))
    pairs = craft(model, labelled(model, pixels), attack_of(method, **settings), seed=seed)
    return pairs.images.astype(int), pairs.columns.get("strength")


def blurred(image, strength):
    def smooth(values):
        return ndimage.gaussian_filter(values, (1.5 * strength,) * 2 + (0,), mode="constant")

    return smooth(image) / smooth(np.ones_like(image))


def compressed(image, strength):
    file = io.BytesIO()
    picture = Image.fromarray(image.astype(np.uint8).squeeze())
    picture.save(file, "JPEG", quality=round(100 - 70 * strength))
    return np.atleast_3d(Image.open(file))


def rotated(image, strength):
    return ndimage.rotate(image, 12 * strength, reshape=False, order=1, mode="nearest")


# Settings, an epsilon too small for them, and the transformation at a share of the bound.
ORACLES = {
    "blur": ({"sigma": 1.5}, 2, blurred),
    "jpeg": ({"quality": 30}, 7.2, compressed),
    "rotation": ({"degrees": 12}, 3, rotated),
    "contrast": ({"change": 0.4}, 20 / 255, lambda x, s: x + 0.4 * s * (x - x.mean())),
    "brightness": ({"epsilon": 20 / 255}, None, lambda x, s: x + 20 * s),
}


def assert_matches(oracle, pixels, images, strengths):
    for original, image, strength in zip(pixels, images, strengths, strict=True):
        expected = oracle(original.astype(float), float(strength)).clip(0, 255)
        assert np.abs(image - expected).max() < 0.55


@pytest.mark.parametrize("method", ORACLES)
@pytest.mark.parametrize("channels", [1, 3])
def test_a_sweep_reaches_its_bound(method, channels):
    settings, _, oracle = ORACLES[method]
    pixels = PIXELS[..., :channels]
    if method == "jpeg":
        pixels = pixels[..., :1].repeat(channels, axis=3)
    images, strengths = worst(method, pixels, **settings)
    assert (np.abs(strengths) == 1).all()
    assert_matches(oracle, pixels, images, strengths)


@pytest.mark.parametrize("method", [name for name, case in ORACLES.items() if case[1]])
def test_a_tight_budget_makes_it_milder_and_does_not_clip_it(method):
    settings, epsilon, oracle = ORACLES[method]
    images, strengths = worst(method, epsilon=epsilon, **settings)
    assert 0 < np.abs(strengths).min() < 1
    assert_matches(oracle, PIXELS, images, strengths)


@pytest.mark.parametrize("level", [0, 255])
def test_a_sweep_goes_both_ways(level):
    images, _ = worst("brightness", np.full_like(GREY, level), draws=2)
    assert (np.abs(images - level) == 32).all()


def test_a_single_draw_is_a_random_mutation():
    first, second = (worst("rotation", seed=seed, draws=1)[1] for seed in (0, 1))
    assert len({*first, *second}) == 2 * len(PIXELS)
    assert np.abs([first, second]).max() < 1


def test_a_change_that_cannot_fit_is_an_error():
    model = Departure(PIXELS)
    labels = Classifier(model).predict(PIXELS)
    with pytest.raises(InputError, match="rounds away"):
        trigamma.attack(model, PIXELS, labels, "shift", epsilon=0.1)


def test_shift_moves_whole_pixels():
    moves = [(down, right, 0) for down in range(-3, 4) for right in range(-3, 4)]
    found = []
    for original, image in zip(PIXELS, worst("shift")[0], strict=True):
        found += [
            m for m in moves if (ndimage.shift(original, m, order=0, mode="nearest") == image).all()
        ]
    assert len(found) == len(PIXELS)
    assert len(set(found)) > 1
    assert np.abs(found).max() == 2


def test_elastic_moves_pixels_smoothly_up_to_its_bound():
    # Two channels hold each pixel's coordinates, so their change is the displacement.
    ramps = np.zeros_like(GREY)
    ramps[..., :2] = 8 * np.indices(SHAPE[:2]).transpose(1, 2, 0)
    moves = (worst("elastic", ramps)[0] - ramps)[..., :2] / 8
    assert np.linalg.norm(moves, axis=3).max() == pytest.approx(24 / 20, abs=0.1)
    assert np.abs(np.diff(moves, axis=1)).mean() < 0.5 * np.abs(moves).mean()
    assert moves.std((1, 2)).min() > 0.15


def test_stripes_are_one_plane_wave():
    for change in worst("stripes", GREY)[0] - 128:
        assert np.abs(change).max() == 16
        assert (change == change[..., :1]).all()
        # The windows of a single sinusoid span two dimensions.
        windows = np.lib.stride_tricks.sliding_window_view(change[..., 0], (4, 4))
        sizes = np.linalg.svd(windows.reshape(-1, 16), compute_uv=False)
        assert sizes[2] < 0.03 * sizes[0]


def test_occlusion_is_one_flat_patch():
    corners = set()
    for image in worst("occlusion", GREY, epsilon=0.04)[0]:
        (box,) = ndimage.find_objects((image != 128).any(2).astype(int))
        assert image[box].shape == (5, 6, 3)
        assert np.ptp(image[box]) == 0
        corners.add((box[0].start, box[1].start))
    assert len(corners) > 1


def test_salt_and_pepper_fills_its_budget_with_black_and_white():
    images, _ = worst("salt_and_pepper", GREY, epsilon=0.05, draws=1)
    changed = (images != 128).any(3)
    assert (changed.sum((1, 2)) == 38).all()
    assert set(map(tuple, images[changed])) == {(0, 0, 0), (255, 255, 255)}


@pytest.mark.parametrize(("method", "kurtosis"), [("gaussian", 0), ("uniform", -1.2)])
def test_noise_has_its_distribution_and_fills_an_l2_budget(method, kurtosis):
    change = worst(method, GREY, norm="l2", epsilon=3, draws=1)[0] - 128
    assert np.linalg.norm(change.reshape(6, -1), axis=1) == pytest.approx(3 * 255, rel=0.01)
    assert stats.kurtosis(change, axis=None) == pytest.approx(kurtosis, abs=0.15)
    assert abs(change.mean()) < 0.5
