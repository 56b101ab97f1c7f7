"""γ1 = Σ kᵢ · TNᵢ / Nᵢ (clause 5.3.4)."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from trigamma.adversarial.attack import COSTS, Attack, Family, QueryAttack
from trigamma.adversarial.budget import Norm
from trigamma.adversarial.weights import weigh
from trigamma.data.dataset import Shape
from trigamma.phrases import Phrase
from trigamma.scoring.checks import Check
from trigamma.scoring.curve import CurveScore
from trigamma.scoring.intervals import rate
from trigamma.scoring.model import count_by_class
from trigamma.scoring.outcome import Interval, Outcome, because
from trigamma.scoring.transfer import TransferScore
from trigamma.tables import Table

NOTHING_RAN = Phrase("No attack could be run.", "没有可以执行的攻击。")
SOME_MISSING = Phrase(
    "{names} could not be run. Their weight, {weight:.2f}, counts as not resisted in γ1, and the "
    "worst case leaves them out.",
    "{names} 未能执行。其权重 {weight:.2f} 在 γ1 中按未抵抗计，最坏情况不包含这些攻击。",
)


class Control(Outcome):
    """A variant of an attack on the same seeds, outside γ1."""

    resistance: float
    resistance_interval: Interval
    pixels_changed: float


class AttackScore(Outcome):
    """`adversarial.attacks.NAME` in the summary."""

    method: str
    family: Family
    tier: int
    norm: Norm
    epsilon: float
    weight: float
    attempts: int = 0
    resisted: int = 0
    resistance: float | None = None
    resistance_interval: Interval | None = None
    class_attempts: list[int] = []
    class_resisted: list[int] = []
    pixels_changed: float | None = None
    median: dict[str, float] = {}
    """Of each distance, over the images that fooled the model."""
    controls: dict[str, Control] = {}
    seconds: float = 0
    forward_passes: int = 0
    backward_passes: int = 0


class AdversarialScore(Outcome):
    """`adversarial` in the summary."""

    gamma1: float | None = None
    gamma1_interval: Interval | None = None
    worst_case: float | None = None
    worst_case_interval: Interval | None = None
    seeds: int
    """Those that the worst case is taken over."""
    strongest: list[str] = []
    """The attacks that every one of those seeds met."""
    class_seeds: list[int]
    class_survivors: list[int] = []
    attacks: dict[str, AttackScore]
    not_applicable: dict[str, Outcome]
    checks: dict[str, Check] = {}
    curve: CurveScore | None = None
    transfer: dict[str, dict[str, TransferScore]] = {}

    @property
    def ran(self) -> dict[str, AttackScore]:
        """The attacks that gave a result."""
        return {name: row for name, row in self.attacks.items() if row.attempts}

    @property
    def most_attempts(self) -> int:
        """The seeds of the attack that had most. The worst case may be taken over fewer."""
        return max(row.attempts for row in self.attacks.values())


def score_adversarial(
    attacks: Mapping[str, Attack],
    pairs: Mapping[str, Table],
    seeds: Table,
    shape: Shape,
    classes: int,
) -> AdversarialScore:
    """From each attack's table of pairs."""
    planned = {name: a for name, a in attacks.items() if pairs[name].facts["applicable"]}
    weights = weigh(planned, shape) if planned else {}
    for name, attack in planned.items():
        attack.check_changed(name, shape, bool(pairs[name].skipped or pairs[name]["l0"].any()))
    rows = {n: _score_attack(a, pairs[n], weights[n], shape, classes) for n, a in planned.items()}
    section = AdversarialScore(
        seeds=len(seeds),
        class_seeds=count_by_class(seeds["label"], classes),
        attacks=rows,
        not_applicable={
            name: Outcome(**because("not_tested", pairs[name].skipped))
            for name in attacks
            if name not in planned
        },
    )
    if not (ran := section.ran):
        return section.model_copy(update=because("not_tested", NOTHING_RAN))
    missing = [name for name in rows if name not in ran]
    lost = sum(weights[name] for name in missing)
    # The attacks share their seeds, so their errors are summed as if perfectly correlated.
    low, high = np.sum([row.weight * np.array(row.resistance_interval) for row in ran.values()], 0)
    leading = _strongest({name: attacks[name] for name in ran})
    tried, survived = survivors(seeds, {name: pairs[name] for name in ran}, leading)
    reason = SOME_MISSING.fill(names=", ".join(missing), weight=lost) if missing else None
    figures = {
        "gamma1": min(1.0, sum(row.weight * row.resisted / row.attempts for row in ran.values())),
        "gamma1_interval": (float(low), min(1.0, float(high + lost))),
        **rate("worst_case", survived[tried]),
        "seeds": int(tried.sum()),
        "strongest": leading,
        "class_seeds": count_by_class(seeds["label"][tried], classes),
        "class_survivors": count_by_class(seeds["label"][tried & survived], classes),
    }
    return section.model_copy(update=figures | because("partial", reason))


def _strongest(attacks: Mapping[str, Attack]) -> list[str]:
    """The worst case counts only seeds that met all of these, or a weak attack could dilute it."""
    ranks = {name: (a.tier, not isinstance(a, QueryAttack)) for name, a in attacks.items()}
    return [name for name, rank in ranks.items() if rank == max(ranks.values())]


def survivors(
    seeds: Table, pairs: Mapping[str, Table], strongest: list[str]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each seed, whether it met all the strongest attacks, and whether none at all broke it."""
    met = [np.isin(seeds["sample_id"], pairs[name]["sample_id"]) for name in strongest]
    broken = np.concatenate([table["sample_id"][~table["resisted"]] for table in pairs.values()])
    return np.logical_and.reduce(met), ~np.isin(seeds["sample_id"], broken)


def _score_attack(
    attack: Attack, pairs: Table, weight: float, shape: Shape, classes: int
) -> AttackScore:
    budget = attack.budget(shape)
    row = AttackScore(
        method=attack.method.rpartition(":")[2],
        family=attack.family,
        tier=attack.tier,
        norm=budget.norm,
        epsilon=budget.epsilon,
        weight=weight,
        **because("not_tested", pairs.skipped),
    )
    if pairs.skipped:
        return row
    labels, resisted = pairs["label"], pairs["resisted"]
    distances = () if resisted.all() else ("linf", "l2", "l0", "psnr", "ssim")
    medians = {name: float(np.median(pairs[name][~resisted])) for name in distances}
    figures = {
        "attempts": len(pairs),
        "resisted": int(resisted.sum()),
        **rate("resistance", resisted),
        "class_attempts": count_by_class(labels, classes),
        "class_resisted": count_by_class(labels[resisted], classes),
        "pixels_changed": float(pairs["l0"].mean()),
        "median": {name: value for name, value in medians.items() if np.isfinite(value)},
        "controls": {
            key: Control(
                **rate("resistance", pairs[f"{key}_resisted"]),
                pixels_changed=float(pairs[f"{key}_l0"].mean()),
            )
            for key in attack.controls()
        },
        **{key: pairs.facts[key] for key in COSTS},
    }
    return row.model_copy(update=figures)
