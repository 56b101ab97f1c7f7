"""Coverage, accuracy and failures, before and after the test set is enlarged.

Mutants are chosen, not sampled, so their figures have no intervals and stay outside γ1.
"""

from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from trigamma.phrases import Phrase, join
from trigamma.scoring.outcome import Outcome, because
from trigamma.tables import Table

NO_CONVOLUTION = Phrase(
    "Not applicable: the model shows no 2-D convolution with a feature map for each image.",
    "不适用：未在模型中发现逐图像输出特征图的二维卷积层。",
)
UNUSABLE = Phrase("The mutator {name} could not run. {why}", "变异算子 {name} 无法执行。{why}")
NOTHING_IN_BOUNDS = Phrase(
    "No mutant was within the difference bound, so nothing was searched.",
    "没有任何变异样本满足差异性要求，未能开展搜索。",
)

NOTHING_FOUND = Phrase(
    "The model finds no object in any seed of a kept mutant, so few failures say nothing for it. "
    "Check its weights, normalisation and input size.",
    "模型在所有保留样本的种子中均未发现目标，失效数少并不说明模型可靠。请检查权重、归一化与输入尺寸。",
)


class Growth(BaseModel):
    """The share of `total` that the test set covers, alone and with either set of mutants."""

    total: int
    before: float
    after: float
    control: float


class Search(BaseModel):
    """What one search achieved. Gains are in neurons of convolutions."""

    kept: int
    seeds: int
    """The test images that the kept mutants come from."""
    gain: int
    failures: int
    """Kept mutants on which the model fails."""
    failing_seeds: int
    accuracy: float | None = None
    """Of a classifier, on the test set and the kept mutants together."""
    median_ssim: float | None = None
    passes: int
    tried: int
    tried_gain: int
    """For the control, the gain of all that it tried. The guided search drops the rest."""
    tried_failures: int
    tried_failing_seeds: int


class MutatorScore(BaseModel):
    """A mutator's part in the guided search, as the last of a mutant's mutations."""

    attempts: int
    passes: int
    kept: int
    gain: int
    failures: int


class CoverageScore(Outcome):
    """`coverage` in the summary. `before`, `after` and `control` are principal-mode coverage."""

    before: float | None = None
    after: float | None = None
    control: float | None = None
    added: int = 0
    gain_ratio: float | None = None
    """The guided gain over the control's, in convolutions, with equally many mutants."""
    stop: str | None = None
    principal: Growth | None = None
    convolution: Growth | None = None
    max_pool: Growth | None = None
    neuron: Growth | None = None
    top_k: Growth | None = None
    multisection: Growth | None = None
    guided: Search | None = None
    unguided: Search | None = None
    mutators: dict[str, MutatorScore] = {}


class Arm(NamedTuple):
    """The tables of one search."""

    mutants: Table
    trials: Table


def score_coverage(
    counts: Table, guided: Arm, unguided: Arm, clean: tuple[int, int] | None
) -> CoverageScore:
    """`clean` is a classifier's correct test images, and all of them."""
    criterion, kind = counts["criterion"], counts["kind"]
    chosen = {name: criterion == name for name in ("principal", "neuron", "top_k", "multisection")}
    chosen |= {name: chosen["principal"] & (kind == name) for name in ("convolution", "max_pool")}
    growths: dict[str, Any] = {k: _growth(counts, rows) for k, rows in chosen.items() if rows.any()}
    if "principal" not in growths:
        return CoverageScore(**growths, **because("not_tested", NO_CONVOLUTION))
    gain, control_gain = (
        int((counts[column] - counts["before"])[chosen["convolution"]].sum())
        for column in ("after", "control")
    )
    facts = guided.mutants.facts
    faults = [UNUSABLE.fill(name=k, why=Phrase(*why)) for k, why in facts["unusable"].items()]
    if facts["mutators"] and not len(guided.trials):
        faults.append(NOTHING_IN_BOUNDS)
    if not clean and len(guided.mutants) and not guided.mutants["seed_objects"].any():
        faults.append(NOTHING_FOUND)
    comparable = control_gain and len(guided.mutants) == len(unguided.mutants)
    return CoverageScore(
        **because("partial", join(faults) if faults else None),
        **growths,
        **growths["principal"].model_dump(exclude={"total"}),
        added=len(guided.mutants),
        gain_ratio=gain / control_gain if comparable else None,
        stop=facts["stop"],
        guided=_search(guided, gain, clean),
        unguided=_search(unguided, control_gain, clean),
        mutators={k: _mutator(guided.mutants, k, spent) for k, spent in facts["mutators"].items()},
    )


def _growth(counts: Table, rows: Any) -> Growth:
    total = int(counts["total"][rows].sum())
    shares = {key: counts[key][rows].sum() / total for key in ("before", "after", "control")}
    return Growth(total=total, **shares)


def _search(arm: Arm, gain: int, clean: tuple[int, int] | None) -> Search:
    mutants, trials = arm
    failed, kept = mutants["failed"], len(mutants)
    return Search(
        kept=kept,
        seeds=len(set(mutants["sample_id"])),
        gain=gain,
        failures=int(failed.sum()),
        failing_seeds=len(set(mutants["sample_id"][failed])),
        accuracy=(clean[0] + kept - failed.sum()) / (clean[1] + kept) if clean else None,
        median_ssim=float(np.median(mutants["ssim"])) if kept else None,
        passes=mutants.facts["passes"],
        tried=len(trials),
        tried_gain=int(trials["gain"].sum()),
        tried_failures=int(trials["failed"].sum()),
        tried_failing_seeds=len(set(trials["sample_id"][trials["failed"]])),
    )


def _mutator(mutants: Table, name: str, spent: dict[str, int]) -> MutatorScore:
    own = mutants["mutator"] == name
    gain, failures = (int(mutants[key][own].sum()) for key in ("gain", "failed"))
    return MutatorScore(**spent, kept=int(own.sum()), gain=gain, failures=failures)
