"""The `hardening` section of the summary."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trigamma import layout, retests
from trigamma.evaluation import Evaluation
from trigamma.hardening.measure import Remedy, Screen
from trigamma.hardening.methods.cleaning import Cleaning
from trigamma.results import Results
from trigamma.scoring.hardening import HardeningScore, accuracy_cost, score_cleaning, score_screen
from trigamma.scoring.summary import Summary


def collect(
    config: Evaluation, results: Results, summarise: Callable[[Evaluation, Results], Summary]
) -> dict[str, HardeningScore] | None:
    """None where no measure is asked for. `summarise` scores a hardened model as any other."""
    sections = {}
    for name, measure in config.hardening.items():
        figures: dict[str, Any] = {"method": measure.method.rpartition(":")[2]}
        if isinstance(measure, Remedy):
            inner = Results(results.path(layout.HARDENED, name=name))
            again = summarise(retests.retest(config, measure), inner)
            figures |= {key: value for key, value in again if key in HardeningScore.model_fields}
            (digests, before), (retested, after) = _right(results), _right(inner)
            shared = set(retested)
            figures |= accuracy_cost(before[[digest in shared for digest in digests]], after)
        if isinstance(measure, Cleaning):
            figures["removed"] = results.table(layout.SUSPECTS, name=name)["removed"].sum()
            figures["cleaning"] = {}
            for kind, attack, _ in retests.trials(config):
                ranked = results.table(layout.CLEANING_TRIAL, name=name, kind=kind, attack=attack)
                figures["cleaning"].setdefault(attack, {})[kind] = score_cleaning(ranked)
        if isinstance(measure, Screen):
            figures["screening"] = {
                attack: score_screen(
                    results.table(layout.SCREENED, name=name, attack=attack), measure.false_alarms
                )
                for attack in retests.screened(config, measure)
            }
        sections[name] = HardeningScore(**figures)
    return sections or None


def _right(results: Results) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Each test image's digest, and whether the model classifies it correctly."""
    clean = results.table(layout.PREDICTIONS)
    digests = results.table(layout.DATA, split="test")["sample_digest"]
    return digests, clean["label"] == clean["prediction"]
