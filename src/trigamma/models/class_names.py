"""The names that a published model's classes go by."""

import re
from collections.abc import Sequence
from importlib.resources import files


def aliases(labels: Sequence[str]) -> list[list[str]] | None:
    """Each label, and for an ImageNet-1k head its synonyms and synset. None for placeholders."""
    if all(re.fullmatch(r"LABEL_\d+", label) for label in labels):
        return None
    # TensorFlow's ports put a background class first.
    extra = len(labels) - 1000
    if extra in (0, 1) and labels[extra].startswith("tench") and labels[-1].startswith("toilet"):
        synsets = files(__package__).joinpath("imagenet_synsets.txt").read_text().split()
        return [[label] for label in labels[:extra]] + [
            synonyms(label, synset) for label, synset in zip(labels[extra:], synsets, strict=True)
        ]
    return [[label] for label in labels]


def synonyms(label: str, synset: str) -> list[str]:
    """An ImageNet class's names. Its label lists them between commas."""
    return list(dict.fromkeys([*label.split(", "), label, synset]))
