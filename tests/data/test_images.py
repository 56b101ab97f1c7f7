import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from trigamma.data.images import read_image
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError


@pytest.fixture
def reread(tmp_path):
    def run(image, name="a.png", spec=None, **options):
        image.save(tmp_path / name, **options)
        return read_image(tmp_path / name, spec)

    return run


@pytest.mark.parametrize("name", ["a.PNG", "a.WebP", "a.bmp", "a.TIF", "a.tiff", "a.ppm"])
def test_lossless_formats(name, pixels, reread):
    assert np.array_equal(reread(Image.fromarray(pixels[0]), name, lossless=True), pixels[0])


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_jpeg(mode, reread):
    orange = Image.new("RGB", (16, 16), (250, 120, 10)).convert(mode)
    assert np.abs(reread(orange, "a.JPG", quality=100) - np.array([250, 120, 10])).max() <= 2


def test_palette_alpha_and_grey(pixels, reread):
    colour, grey = pixels[0], pixels[0, ..., :1]
    palette = Image.fromarray(grey[..., 0] % 10)
    palette.putpalette(colour[0].tobytes())
    assert np.array_equal(reread(palette, transparency=b"\0\x80"), colour[0][grey[..., 0] % 10])
    assert np.array_equal(reread(Image.fromarray(np.dstack([colour, grey]))), colour)
    assert np.array_equal(reread(Image.fromarray(np.dstack([grey, grey // 2]))), grey)
    assert np.array_equal(reread(Image.fromarray(grey[..., 0]).convert("P")), grey)
    assert np.array_equal(reread(Image.fromarray(grey[..., 0] > 99)), (grey > 99) * 255)
    widened = reread(Image.fromarray(grey[..., 0]), spec=InputSpec(channels=3))
    assert np.array_equal(widened, grey.repeat(3, axis=2))


@pytest.mark.parametrize(("name", "order"), [("a.png", "<"), ("a.tif", ">"), ("a.pgm", "<")])
def test_sixteen_bits_are_scaled_and_not_clipped(name, order, pixels, reread):
    grey = pixels[0, ..., 0]
    deep = (grey.astype(int) * 257).astype(f"{order}u2")
    assert np.array_equal(reread(Image.fromarray(deep), name)[..., 0], grey)


@pytest.mark.parametrize(("kind", "cause"), [(np.uint16, "black"), (np.float32, "32-bit")])
def test_depths_without_a_clear_scale_are_refused(kind, cause, pixels, reread):
    with pytest.raises(InputError, match=rf"a\.tif.*{cause}"):
        reread(Image.fromarray(pixels[0, ..., 0].astype(kind)), "a.tif")


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_exif_rotation(name, orientation, turns, pixels, reread):
    exif = Image.Exif()
    exif[0x0112] = orientation
    plain = reread(Image.fromarray(pixels[0]), name)
    turned = reread(Image.fromarray(pixels[0]), name, exif=exif)
    assert np.array_equal(turned, np.rot90(plain, turns))


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear", "bicubic", "lanczos"])
@pytest.mark.parametrize("resize", [None, 19, 13, (21, 23)])
@pytest.mark.parametrize("mode", ["RGB", "L", "P"])
def test_resizing_is_that_of_torchvision(interpolation, resize, mode, reread):
    from torchvision import transforms

    spec = InputSpec(channels=3, size=(16, 18), resize=resize, interpolation=interpolation)
    scale = transforms.Resize(resize or spec.size, transforms.InterpolationMode(interpolation))
    for shape in [(40, 53), (61, 37), (9, 9), (19, 25)]:
        noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
        image = Image.fromarray(noise).convert(mode)
        expected = transforms.CenterCrop(spec.size)(scale(image.convert("RGB")))
        assert np.array_equal(reread(image, spec=spec), expected)


def test_an_image_at_the_input_size_is_left_alone(pixels, reread):
    spec = InputSpec(size=(8, 10), resize=12)
    assert np.array_equal(reread(Image.fromarray(pixels[0]), spec=spec), pixels[0])


def test_mixed_sizes_need_an_input_size(pixels, save, read):
    save(["s/a/1.png", "s/a/2.png"], [pixels[0], pixels[1, :5]])
    with pytest.raises(InputError, match=r"a/2\.png is 5 × 10.*model\.input_size"):
        read("s")
    assert read("s", size=(8, 10))[0].shape == (2, 8, 10, 3)


@pytest.mark.parametrize("workers", [1, 2])
def test_grey_among_colour_is_colour(workers, pixels, save, read, monkeypatch):
    monkeypatch.setattr("trigamma.data.store.CHUNK_IMAGES", 1)
    images = [image if i == 4 else image[..., 0] for i, image in enumerate(pixels)]
    save([f"s/a/{i}.png" for i in range(6)], images)
    steps = []
    stored, _ = read("s", workers, steps.append)
    assert np.array_equal(stored, np.broadcast_arrays(*map(np.atleast_3d, images)))
    assert sum(steps) == 6


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [13_300, 100_000])
def test_an_oversized_image_is_refused_from_its_header(side, tmp_path):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    with pytest.raises(InputError, match=r"a\.png.*limit of 175,000,000"):
        read_image(tmp_path / "a.png")
