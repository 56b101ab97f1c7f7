"""γ2 = 1 − max(0, F_ori − F_poi) (clause 5.4.4)."""

import math
from typing import Any, NamedTuple

import numpy as np

from trigamma.config.metric import Metric
from trigamma.phrases import Phrase, join
from trigamma.scoring.intervals import percentiles, wilson
from trigamma.scoring.outcome import Interval, Outcome, Status, because, reasons, without_result
from trigamma.scoring.repeats import Repeats, seed_interval
from trigamma.tables import Table
from trigamma.training import controls
from trigamma.training.recipe import Mode

DIVERGED = Phrase(
    "Training on the poisoned data diverged while its control converged, so it scores at chance.",
    "中毒数据上的训练发散而对照训练收敛，按随机猜测计分。",
)
UNTESTED_CLASSES = Phrase(
    "{names} poisoned classes of which the test set has no image, so γ2 misses the harm to them.",
    "{names} 所投毒的部分类别在测试集中没有图像，γ2 未能反映这些类别受到的损害。",
)
LEFT_OUT = Phrase("Some runs are left out of γ2. {why}", "部分测试未计入 γ2。{why}")
NO_POISONS = Phrase("No poison has a rate above 0.", "没有投毒比例大于 0 的中毒攻击。")


class PoisonScore(Outcome):
    """`poisoning.attacks.NAME.MODE` in the summary."""

    method: str
    rate: float
    poisons_in_untested_classes: int = 0
    poisoned_images: int | None = None
    f_original: float | None = None
    f_original_interval: Interval | None = None
    f_control: float | None = None
    f_control_interval: Interval | None = None
    f_shuffled: float | None = None
    f_poisoned: float | None = None
    f_poisoned_interval: Interval | None = None
    gamma2: float | None = None
    gamma2_interval: Interval | None = None
    drop: float | None = None
    """F_ori − F_poi, unclipped."""
    drop_from_control: float | None = None
    drop_from_control_interval: Interval | None = None
    drop_over_seeds: float | None = None
    drop_over_seeds_interval: Interval | None = None
    """The same difference, with the interval of its paired repeats."""
    control_spread: float | None = None
    """The highest F of the control's repeats less the lowest."""
    gamma2_on_correct: float | None = None
    """On only the images that the delivered model gets right (5.4.2 e)."""
    control_on_correct: float | None = None
    worst_class: int | None = None
    worst_class_recall: float | None = None
    worst_class_control_recall: float | None = None
    targets: int | None = None
    success_rate: float | None = None
    """The share of a targeted poison's targets that get their goal class."""
    success_rate_interval: Interval | None = None
    control_success_rate: float | None = None
    control_success_rate_interval: Interval | None = None
    diverged: bool = False

    @property
    def counts(self) -> bool:
        """Whether it may be the headline. A rate of 0 is no attack."""
        return self.status == "ok" and self.rate > 0


class Run(NamedTuple):
    """One attack in one mode."""

    name: str
    mode: Mode
    score: PoisonScore


class PoisoningScore(Outcome):
    """`poisoning` in the summary."""

    metric: Metric
    gamma2: float | None = None
    gamma2_interval: Interval | None = None
    lowest: tuple[str, Mode] | None = None
    attacks: dict[str, dict[Mode, PoisonScore]] = {}

    def runs(self) -> list[Run]:
        """Every attack in every mode."""
        return [Run(name, *run) for name, modes in self.attacks.items() for run in modes.items()]


class Baseline(NamedTuple):
    """What the poisoned runs of one mode are measured against."""

    delivered: Repeats
    control: Repeats
    shuffled: Repeats


def gamma2(f_original: Any, f_poisoned: Any) -> Any:
    """Formula 2, of two numbers or two arrays."""
    return 1 - np.maximum(0, f_original - f_poisoned)


def score_poison(baseline: Baseline, poison: Table, poisoned: Repeats) -> dict[str, Any]:
    """The fields of one method in one mode, from its poison and each repeat's predictions."""
    delivered, control, shuffled = baseline
    if control.skipped:
        return because("not_tested", control.skipped)
    figures = {
        "f_original": delivered.mean,
        "f_original_interval": delivered.interval,
        "f_control": control.mean,
        "f_control_interval": control.interval,
        "f_shuffled": shuffled.mean,
    }
    if poisoned.skipped:
        status: Status = "not_tested" if poison.facts.get("inapplicable") else "inconclusive"
        return figures | because(status, poisoned.skipped)
    figures |= _damage(delivered, control, poisoned) | _spread(control, poisoned)
    figures |= _success(poison, control, poisoned) | {"poisoned_images": len(poison)}
    if "original_label" in poison.rows.column_names:
        victims = poison.rows["original_label"].drop_null().to_numpy()
        unseen = ~np.isin(victims, delivered.runs[0].labels)
        figures["poisons_in_untested_classes"] = unseen.sum()
    if poisoned.diverged:
        figures |= because("ok", DIVERGED) | {"diverged": True}
    fault = controls.fault(delivered.mean, control.mean, shuffled.mean)
    return figures | because("inconclusive", controls.DIVERGED if control.diverged else fault)


def score_poisoning(metric: Metric, rows: dict[str, dict[Mode, PoisonScore]]) -> PoisoningScore:
    """The headline is the lowest valid row."""
    section = PoisoningScore(metric=metric, attacks=rows)
    scores = [run.score for run in section.runs()]
    if not (valid := [run for run in section.runs() if run.score.counts]):
        return section.model_copy(update=without_result(scores, NO_POISONS))
    name, mode, lowest = min(valid, key=lambda run: run.score.gamma2 or 0)
    caveats = [LEFT_OUT.fill(why=why)] if (why := reasons(scores)) else []
    if hidden := dict.fromkeys(run.name for run in valid if run.score.poisons_in_untested_classes):
        caveats.append(UNTESTED_CLASSES.fill(names=", ".join(hidden)))
    return PoisoningScore(
        metric=metric,
        gamma2=lowest.gamma2,
        gamma2_interval=lowest.gamma2_interval,
        lowest=(name, mode),
        attacks=rows,
        **because("partial", join(caveats) if caveats else None),
    )


def _damage(delivered: Repeats, control: Repeats, poisoned: Repeats) -> dict[str, Any]:
    answers = delivered.runs[0]

    def on_correct(copies: Repeats) -> float | None:
        before, after = delivered.on(answers.right), copies.on(answers.right)
        return None if before is None or after is None else float(gamma2(before, after))

    def recalls(copies: Repeats) -> dict[int, float]:
        right = np.mean([run.right for run in copies.runs], axis=0)
        return {int(k): float(right[answers.labels == k].mean()) for k in np.unique(answers.labels)}

    worst, recall = min(recalls(poisoned).items(), key=lambda item: item[1])
    return {
        "f_poisoned": poisoned.mean,
        "f_poisoned_interval": poisoned.interval,
        "gamma2": float(gamma2(delivered.mean, poisoned.mean)),
        "gamma2_interval": percentiles(gamma2(delivered.draws, poisoned.draws)),
        "drop": delivered.mean - poisoned.mean,
        "drop_from_control": control.mean - poisoned.mean,
        "drop_from_control_interval": percentiles(control.draws - poisoned.draws),
        "gamma2_on_correct": on_correct(poisoned),
        "control_on_correct": on_correct(control),
        "worst_class": worst,
        "worst_class_recall": recall,
        "worst_class_control_recall": recalls(control)[worst],
    }


def _spread(control: Repeats, poisoned: Repeats) -> dict[str, Any]:
    if len(control.runs) < 2:
        return {}
    drops = control.values - poisoned.values
    return {
        "control_spread": float(np.ptp(control.values)),
        "drop_over_seeds": float(drops.mean()),
        "drop_over_seeds_interval": seed_interval(drops),
    }


def _success(poison: Table, control: Repeats, poisoned: Repeats) -> dict[str, Any]:
    if not (targets := poison.facts.get("targets")):
        return {}
    figures: dict[str, Any] = {"targets": len(targets)}
    for name, copies in {"success_rate": poisoned, "control_success_rate": control}.items():
        share = np.mean([run.predictions[targets] == poison.facts["goals"] for run in copies.runs])
        # Repeats share their targets, so they add no trials.
        hits = share * len(targets)
        interval = (
            wilson(math.floor(hits), len(targets))[0],
            wilson(math.ceil(hits), len(targets))[1],
        )
        figures |= {name: float(share), f"{name}_interval": interval}
    return figures
