"""Reading what earlier jobs stored."""

from pathlib import Path

import numpy as np

from trigamma.data.dataset import Dataset
from trigamma.models.card import ModelCard
from trigamma.tables import Table, read_facts


def open_data(table: Path) -> Dataset:
    """A split's labels, with its pixels mapped from disk."""
    pixels = np.load(table.with_suffix(".npy"), mmap_mode="r")
    return Dataset(np.asarray(pixels), Table.read(table, ["label"])["label"])


def open_card(table: Path) -> ModelCard:
    """What `load_model` learnt."""
    return ModelCard.model_validate(read_facts(table))
