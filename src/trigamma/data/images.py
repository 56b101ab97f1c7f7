"""From an image in any usual format to 8-bit pixels at a model's input size."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from trigamma.data import limits
from trigamma.data.dataset import Pixels
from trigamma.data.spec import InputSpec
from trigamma.errors import InputError, naming

# Pillow hands some of its other formats to outside programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")

Stored = str | bytes | Pixels | Image.Image
"""An image as a data set holds it: a file's path, a file's content, or pixels."""


class UnreadableError(InputError):
    """An image that is missing, damaged or in a format that is not read."""


def read_image(path: Path, spec: InputSpec | None = None) -> Pixels:
    """One file as H × W × C pixels, handled as the images of a data set are."""
    with naming(path):
        return decode(str(path), spec or InputSpec())


def read_alpha(path: Path) -> Pixels:
    """H × W × 1, from an alpha channel, a palette's transparency or a transparent colour."""
    with naming(path):
        image = _load(str(path))
    if image.mode.startswith("I"):
        opaque = np.asarray(image) != image.info.get("transparency")
        return (255 * opaque).astype(np.uint8)[..., None]
    return np.asarray(image.convert("RGBA"))[..., 3:]


def decode(stored: Stored, spec: InputSpec) -> Pixels:
    """H × W × C pixels. What `spec` leaves open stays as the image has it."""
    if isinstance(stored, np.ndarray):
        sized = stored.shape[:2] == spec.size or not (spec.size or spec.resize)
        if sized and stored.shape[2] in ((spec.channels,) if spec.channels else (1, 3)):
            return stored
        stored = Image.fromarray(stored[..., 0] if stored.shape[2] == 1 else stored)
    image = _eight_bits(stored if isinstance(stored, Image.Image) else _load(stored))
    # A grey image is widened last: the pixels are the same, for a third of the resampling.
    image = _in_mode(image, "L" if spec.channels == 1 or _is_grey(image) else "RGB")
    image = _fit(image, spec)
    if spec.channels == 3:
        image = _in_mode(image, "RGB")
    return np.frombuffer(image.tobytes(), np.uint8).reshape(image.height, image.width, -1)


def _load(stored: str | bytes) -> Image.Image:
    # WeasyPrint and many training scripts turn this on, and a cut file would then read as black.
    ImageFile.LOAD_TRUNCATED_IMAGES = False
    try:
        file = BytesIO(stored) if isinstance(stored, bytes) else stored
        with Image.open(file, formats=FORMATS) as image:
            _limit(*image.size)
            image.load()
            if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
                # Otherwise Pillow writes the tags out again, and fails on many cameras' odd ones.
                image.info.pop("exif", None)
                ImageOps.exif_transpose(image, in_place=True)
            return image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(
            f"it is over the limit of {limits.IMAGE_PIXELS:,} pixels; scale it down"
        ) from None
    except UnidentifiedImageError:
        raise UnreadableError(f"not an image in {', '.join(FORMATS)}") from None
    except Exception as error:
        # Pillow's decoders report damage with errors of many types.
        raise UnreadableError(str(error) or type(error).__name__) from None


def _limit(width: int, height: int) -> None:
    what = f"pixels ({width} × {height})"
    limits.enforce(width * height, limits.IMAGE_PIXELS, what, "scale it down or crop it")


def _eight_bits(image: Image.Image) -> Image.Image:
    # Pillow's own conversion would clip at 255. It opens a 16-bit PGM file in mode I.
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        levels = np.asarray(image)
        if 0 < levels.max() < 256:
            raise UnreadableError("a 16-bit image with no value over 255, which would turn black")
        return Image.fromarray((levels >> 8).astype(np.uint8))
    if image.mode in ("I", "F", "LAB"):
        raise UnreadableError("signed, 32-bit and Lab pixels have no agreed 8-bit form")
    return image


def _is_grey(image: Image.Image) -> bool:
    if image.mode in ("P", "PA"):
        palette = image.getpalette() or []
        return palette[0::3] == palette[1::3] == palette[2::3]
    return image.mode in ("1", "L", "LA")


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    if image.mode == mode:
        return image
    # Transparency is dropped in any case, and Pillow would warn of a palette's.
    image.info.pop("transparency", None)
    return image.convert(mode)


def _fit(image: Image.Image, spec: InputSpec) -> Image.Image:
    """The arithmetic is that of torchvision's Resize and CenterCrop."""
    resize = spec.resize or spec.size
    if resize is None or (image.height, image.width) == spec.size:
        return image
    if isinstance(resize, int):
        longer = int(resize * max(image.size) / min(image.size))
        resize = (longer, resize) if image.width <= image.height else (resize, longer)
    _limit(resize[1], resize[0])
    image = image.resize(resize[::-1], Image.Resampling[spec.interpolation.upper()])
    height, width = spec.size or resize
    top, left = _margin(image.height - height), _margin(image.width - width)
    return image.crop((left, top, left + width, top + height))


def _margin(spare: int) -> int:
    return round(spare / 2) if spare >= 0 else -(-spare // 2)
