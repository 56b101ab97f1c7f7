"""Reading what earlier jobs stored."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trigamma.data.dataset import Dataset
from trigamma.models.card import ModelCard
from trigamma.phrases import Phrase
from trigamma.tables import Table, read_facts


def open_data(table: Path) -> Dataset:
    """A split's labels, with its pixels mapped from disk."""
    pixels = np.load(table.with_suffix(".npy"), mmap_mode="r")
    return Dataset(np.asarray(pixels), Table.read(table, ["label"])["label"])


def open_digests(table: Path) -> NDArray[np.str_]:
    """The digest of each image of a split."""
    return Table.read(table, ["sample_digest"])["sample_digest"]


def open_card(table: Path) -> ModelCard:
    """What `load_model` learnt."""
    return ModelCard.model_validate(read_facts(table))


def count_classes(predictions: Path) -> int:
    """The number of the delivered model's outputs."""
    return len(read_facts(predictions)["classes"])


def failed_training(log: Path, if_diverged: Phrase) -> Phrase | None:
    """Why a training gave no usable weights, if it did not."""
    table = Table.read(log, [])
    return table.skipped or (if_diverged if table.facts["diverged"] else None)
