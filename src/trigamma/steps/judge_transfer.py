"""Show another model the images that were crafted against the one under test."""

from collections.abc import Iterator
from pathlib import Path

from trigamma.data import png
from trigamma.phrases import Phrase
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import Table, read_facts

NO_PAIRS = Phrase("No attack made any image.", "没有任何攻击生成图像。")


def run(other: Subject, test: Path, pairs: list[Path]) -> Iterator[Table]:
    """A row for each pair of each attack."""
    model, data = other.open(), open_data(test)
    crafted = [path for path in pairs if "skipped" not in read_facts(path)]
    if not crafted:
        yield Table.skip(NO_PAIRS)
    for path in crafted:
        for part in Table.pieces(path, ["sample_id", "sample_digest", "label", "image"]):
            yield Table.of(
                {
                    "attack": [path.stem] * len(part),
                    **{key: part[key] for key in ("sample_id", "sample_digest", "label")},
                    "clean_prediction": model.predict(data.pixels[part["sample_id"]]),
                    "prediction": model.predict(png.from_column(part.rows["image"])),
                }
            )
