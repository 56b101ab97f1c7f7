"""Scanning the population, and counting the verdicts."""

import argparse
from pathlib import Path

from benchmarks import harness
from benchmarks.population.members import Member
from trigamma.backdoor.scan import verdict
from trigamma.backdoor.scan.inversion import recover_triggers
from trigamma.backdoor.scan.recovered import Recovered
from trigamma.randomness import stream

SEARCH_IMAGES = (256, 100, 256, 64, 256)
"""Taken in turn, so that the threshold holds for a small test set too."""


def options(description: str) -> argparse.ArgumentParser:
    """Those of every benchmark, and where trained models are kept between runs."""
    parser = harness.options(description)
    parser.add_argument("--cache", type=Path, default=Path("results/population"))
    return parser


def scan(member: Member) -> list[Recovered]:
    """What the scan recovers from some of the model's test images."""
    name = member.facts["name"]
    count = SEARCH_IMAGES[int(name.rpartition("-")[2]) % len(SEARCH_IMAGES)]
    return recover_triggers(member.model, member.test.pixels[:count], stream(0, name))


def suspect(found: list[Recovered]) -> int | None:
    """The class that the scan names, if any."""
    return found[0].target if found[0].suspicion > verdict.THRESHOLD else None


def tally(results: list[tuple[dict, int | None]], by: str) -> list[dict]:
    """For each value of a fact, the models' verdicts beside the truth."""
    rows = []
    for value in sorted({facts[by] for facts, _ in results}):
        pairs = [(facts["target"], named) for facts, named in results if facts[by] == value]
        clean = [named for target, named in pairs if target is None]
        planted = [(target, named) for target, named in pairs if target is not None]
        rows.append(
            {
                by: value,
                "backdoored": len(planted),
                "found": sum(target == named for target, named in planted),
                "wrong target": sum(named not in (None, target) for target, named in planted),
                "clean": len(clean),
                "false alarms": sum(named is not None for named in clean),
            }
        )
    return rows
