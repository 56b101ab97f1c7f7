"""Which seeds an attack is tried on."""

from pathlib import Path

from trigamma.adversarial.attack import Attack, LearnedAttack
from trigamma.data.dataset import Dataset
from trigamma.tables import Table


def seeds_of(attack: Attack, seeds: Path, test: Dataset, learns_from_test: bool) -> Table:
    """The first few seeds, or all. An attack that learns from the test set leaves it half."""
    table = Table.read(seeds)
    count = attack.most_seeds(test.shape) or len(table)
    if isinstance(attack, LearnedAttack) and learns_from_test:
        count = min(count, max(1, len(test) // 2))
    return table.part(slice(count))
