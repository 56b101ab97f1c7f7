"""Put one attack's shards together."""

from collections.abc import Iterator
from pathlib import Path

from trigamma.tables import Table, read_facts


def run(parts: list[Path]) -> Iterator[Table]:
    """Their rows in order, with their costs summed."""
    each = [read_facts(part) for part in parts]
    if "skipped" in each[0]:
        yield Table.read(parts[0])
        return
    costs = ("seconds", "forward_passes", "backward_passes")
    facts = each[0] | {key: sum(part.get(key, 0) for part in each) for key in costs}
    for part in parts:
        yield from (Table(piece.rows, facts) for piece in Table.pieces(part))
