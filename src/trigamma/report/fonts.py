"""Fonts. The package carries one, so that no report depends on what a machine has installed.

It holds GB 2312's characters and Western text. A user's text may need more.
"""

import re
from collections.abc import Iterable
from functools import cache
from io import BytesIO
from pathlib import Path

FOLDER = Path(__file__).with_name("templates") / "fonts"
REGULAR, BOLD = FOLDER / "ReportSans-Regular.otf", FOLDER / "ReportSans-Bold.otf"


def escape(character: str) -> str:
    """How a character that cannot be shown is written."""
    return f"[U+{ord(character):04X}]"


def for_text(text: str) -> tuple[list[Path], set[str]]:
    """Fonts that between them draw a text, ours first, and the characters that none can draw."""
    chosen, missing = [], set(text) - set("\n\t")
    for font in _candidates():
        if drawn := {c for c in missing if ord(c) in _characters(font)}:
            chosen.append(font)
            missing -= drawn
        if not missing:
            break
    return chosen, missing


def spell_out(text: str, missing: set[str]) -> str:
    """With a code in place of each missing character, where a renderer would draw a box."""
    return text.translate({ord(character): escape(character) for character in missing})


@cache
def web_fonts(characters: frozenset[str], bold: frozenset[str]) -> dict[str, bytes]:
    """The part of each font that a page uses, as WOFF."""
    others = frozenset(c for c in characters if ord(c) not in _characters(REGULAR))
    return {
        "regular": _cut(REGULAR, characters),
        "bold": _cut(BOLD, bold),
        "symbols": _cut(symbols(), others | {" "}),
    }


def _cut(font: Path, characters: frozenset[str]) -> bytes:
    from fontTools import subset

    options = subset.Options(flavor="woff", layout_features=[], name_IDs=[0, 1, 2, 4, 6, 13, 14])
    options.drop_tables += ["FFTM", "MATH"]
    cutter, loaded = subset.Subsetter(options), subset.load_font(font, options)
    cutter.populate(unicodes=map(ord, characters))
    cutter.subset(loaded)
    subset.save_font(loaded, buffer := BytesIO(), options)
    return buffer.getvalue()


def symbols() -> Path:
    """Matplotlib's own font, for the mathematical signs and alphabets that ours lacks."""
    import matplotlib

    return Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


def _candidates() -> Iterable[Path]:
    yield from (REGULAR, symbols())
    yield from installed()


@cache
def installed() -> list[Path]:
    """This machine's fonts, plain sans-serif ones first."""
    from matplotlib import font_manager

    # A last-resort font maps every character to a box.
    files = [f for f in font_manager.findSystemFonts() if "lastresort" not in f.lower()]
    styled = re.compile("bold|italic|oblique|serif|mono|light|thin|black", re.IGNORECASE)
    return sorted(map(Path, files), key=lambda file: (bool(styled.search(file.name)), file))


@cache
def _characters(font: Path) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        face = FT2Font(str(font))
    except (OSError, RuntimeError):
        return frozenset()
    return frozenset(face.get_charmap() if face.scalable else ())
