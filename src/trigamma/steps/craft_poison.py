"""Make one poisoned data set (clause 5.4.3 b)."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from trigamma.phrases import Phrase
from trigamma.poisoning.crafting import craft, distances
from trigamma.poisoning.poison import Access, AnyPoison, Targeted
from trigamma.poisoning.targets import choose_targets
from trigamma.randomness import stream
from trigamma.steps.progress import Progress
from trigamma.steps.stored import open_data
from trigamma.steps.subject import Subject
from trigamma.tables import PIECE_ROWS, Table
from trigamma.training.changes import Changes
from trigamma.training.controls import failed_control
from trigamma.training.course import Course

NO_TARGETS = Phrase(
    "The model classifies no test image correctly that could be a target.",
    "没有被模型正确分类、可作为攻击目标的测试图像。",
)


def run(
    subject: Subject,
    attack: AnyPoison,
    course: Course,
    data: Path,
    original: Path,
    control: Path,
    shuffled: Path,
    test: Path | None = None,
    weights: Path | None = None,
) -> Table | Iterator[Table]:
    """A row for each changed or added image. Only a targeted attack is given `test`."""
    if reason := failed_control(original, control, shuffled):
        return Table.skip(reason)
    clean, sample_ids = course.select(open_data(data))
    targets, facts = None, {}
    if isinstance(attack, Targeted):
        assert test
        # A target with no poison of its own would count as resisted.
        count = min(attack.targets, attack.count(len(clean)) or attack.targets)
        scores, rng = Table.read(original)["scores"], stream(course.seed, "targets")
        nearest = attack.goal == "nearest"
        targets = choose_targets(open_data(test), scores, clean.labels, count, nearest, rng)
        if not len(targets.goals):
            return Table.skip(NO_TARGETS, inapplicable=True)
        facts = {"targets": targets.sample_ids.tolist(), "goals": targets.goals.tolist()}
    # One stream for every rate, so that a larger dose holds the rows of a smaller one.
    rng = stream(course.seed, "poison")
    progress = Progress(attack.passes(len(clean), clean.shape), "passes")
    access = Access(subject.open(weights), clean, course.recipe, rng, targets, progress)
    if reason := attack.obstacle(access):
        return Table.skip(reason, inapplicable=True)
    changes = craft(attack, access)

    def stored(part: Changes) -> Table:
        table = part.to_table(clean, sample_ids, split=data.stem, **facts)
        moved = pa.array(distances(clean, part), pa.int64())
        return Table(table.rows.append_column("linf_levels", moved), table.facts)

    starts = range(0, max(1, len(changes.rows)), PIECE_ROWS)
    return (stored(changes[start : start + PIECE_ROWS]) for start in starts)
