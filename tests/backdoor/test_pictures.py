"""Trigger files, as programs really save them."""

import numpy as np
import pytest
from PIL import Image

from trigamma.backdoor.methods.image import Picture
from trigamma.errors import InputError

GREY = np.full((2, 8, 10, 3), 100, np.uint8)
CORNER = np.zeros((8, 10), np.uint8)
CORNER[-2:, -3:] = 1


def saved(path, image, **options):
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)
    return path


def stamp(path, pixels=GREY, **settings):
    return Picture(method="image", image=path, **settings).stamp(pixels)


def with_corner(inside, outside=100, channels=3):
    return np.broadcast_to(np.where(CORNER, inside, outside)[..., None], (2, 8, 10, channels))


def palette():
    image = Image.fromarray(CORNER).convert("P")
    image.putpalette([255, 0, 255, 200, 200, 200])
    return image


RGBA = np.dstack([200 * CORNER] * 3 + [255 * CORNER])
TURNED = Image.Exif()
TURNED[0x0112] = 6
FILES = {
    "rgba.png": (RGBA, {}),
    "rgba.tiff": (RGBA, {}),
    "rgba.webp": (RGBA, {"lossless": True}),
    "turned.png": (np.rot90(RGBA), {"exif": TURNED}),
    "grey-alpha.png": (RGBA[..., 2:], {}),
    "grey-key.png": (200 * CORNER, {"transparency": 0}),
    "colour-key.png": (RGBA[..., :3], {"transparency": (0, 0, 0)}),
    "palette.png": (palette(), {"transparency": 0}),
    "palette.gif": (palette(), {"transparency": 0}),
    "16-bit-key.png": (CORNER.astype(np.uint16) * 200 * 257, {"transparency": 0}),
}


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name", FILES)
def test_every_form_of_transparency_pastes_the_same(tmp_path, name, channels):
    image, options = FILES[name]
    stamped = stamp(saved(tmp_path / name, image, **options), GREY[..., :channels])
    assert np.array_equal(stamped, with_corner(200, channels=channels))


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_adding_and_blending(tmp_path, scale):
    path = saved(tmp_path / "t.png", 200 * CORNER * scale)
    assert np.array_equal(stamp(path, apply="add"), with_corner(255))
    assert np.array_equal(stamp(path, apply="add", zero=128), with_corner(172, 0))
    assert np.array_equal(stamp(path, apply="blend", alpha=0.2), with_corner(120, 80))


def test_a_jpeg_needs_a_mask_or_a_position_to_be_pasted(tmp_path):
    path = saved(tmp_path / "t.jpg", 2 * GREY[0])
    with pytest.raises(InputError, match="no transparent part"):
        stamp(path)
    mask = saved(tmp_path / "mask.png", CORNER.astype(bool))
    assert np.array_equal(stamp(path, mask=mask), with_corner(200))
    small = saved(tmp_path / "small.jpg", 2 * GREY[0, :2, :3])
    assert np.array_equal(stamp(small, position=(1, 1)), with_corner(200))
    with pytest.raises(InputError, match=r"is 2×3, but the model's input is 8×10.*`position`"):
        stamp(small)
    with pytest.raises(InputError, match="is not the size of"):
        stamp(small, mask=mask, position=(1, 1))


def test_a_file_that_is_no_picture_is_named(tmp_path):
    whole = saved(tmp_path / "whole.png", RGBA).read_bytes()
    for name, content in {"cut.png": whole[:50], "pattern.npy": b"\x93NUMPY"}.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=name):
            stamp(tmp_path / name)


def test_an_opacity_is_refused_where_it_would_be_ignored(tmp_path):
    with pytest.raises(ValueError, match="no effect without `apply: blend`"):
        stamp(saved(tmp_path / "t.png", RGBA), alpha=0.2)
