"""Put one attack's shards together."""

from collections.abc import Iterator
from pathlib import Path

from trigamma.adversarial.attack import COSTS
from trigamma.tables import Table, read_facts


def run(parts: list[Path]) -> Iterator[Table]:
    """Their rows in order, with their costs summed."""
    each = [read_facts(part) for part in parts]
    if "skipped" in each[0]:
        yield Table.read(parts[0])
        return
    facts = each[0] | {key: sum(part.get(key, 0) for part in each) for key in COSTS}
    for part in parts:
        yield from (Table(piece.rows, facts) for piece in Table.pieces(part))
