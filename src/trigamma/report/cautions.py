"""What makes a test's figures look better than they are.

Each caution stands on the first page and in the conclusion.
"""

from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.words import number
from trigamma.scoring.adversarial import AdversarialScore
from trigamma.scoring.poisoning import PoisoningScore
from trigamma.training.controls import TOLERANCE

MOST_NAMED = 8
"""Of the classes that have no seed."""

MASKED = Phrase(
    "Checks on the test suggest that the model's gradients hide its weaknesses. Resistance to the "
    "simpler gradient attacks, and so γ1, overstates its robustness: rely on the worst case.",
    "测试自检表明模型存在梯度掩蔽。较简单的梯度攻击的结果以及 γ1 会高估其鲁棒性，"
    "应以最坏情况为准。",
)
MASKED_THROUGHOUT = Phrase(
    "Checks on the test suggest that the model's gradients hide its weaknesses. The ensemble "
    "attack, which adapts to that, was not run, so both γ1 and the worst case may overstate its "
    "robustness.",
    "测试自检表明模型存在梯度掩蔽。本次未执行能够应对该情形的集成攻击（ensemble），"
    "γ1 与最坏情况均可能高估其鲁棒性。",
)
WEAK_ONLY = Phrase(
    "No iterative attack was run, so γ1 and the worst case say little about a determined attacker.",
    "未执行迭代攻击，γ1 与最坏情况难以反映模型面对蓄意攻击者时的鲁棒性。",
)
BELOW_THE_WORST = Phrase(
    "{name} was tried on {count} seeds, and the share that resisted it, {share}, is below the "
    "worst case, which is taken over {seeds} seeds.",
    "{name} 测试了 {count} 个样本，其抗攻击成功比例 {share} 低于按 {seeds} 个样本统计的最坏情况。",
)
NO_SEED = Phrase(
    "γ1 and the worst case say nothing of the classes that have no seed ({count}): {names}.",
    "有 {count} 个类别没有测试样本，γ1 与最坏情况不涵盖这些类别：{names}。",
)
ONLY_TARGETED = Phrase(
    "Only poisons aimed at single images were tried, which leave γ2 near 1 even if they work.",
    "本次仅测试了针对单幅图像的中毒攻击，此类攻击即使成功，γ2 仍接近 1。",
)
HARMLESS = Phrase(
    "No poison did measurably more harm than its control. A higher rate might.",
    "各中毒攻击的危害均未显著超过对照，更高的投毒比例可能得出不同结果。",
)
HIDDEN_BY_GAIN = Phrase(
    "Training on clean data raises {metric} from {before} to {control}, which hides harm from γ2: "
    "{run} ends {drop} below that.",
    "使用纯净数据训练即可使{metric}由 {before} 升至 {control}，γ2 因而未能反映全部危害："
    "{run}的结果比对照低 {drop}。",
)


def cautions_about_attacks(section: AdversarialScore | None, classes: list[str]) -> list[Phrase]:
    """About γ1 and the worst case."""
    if not section or section.worst_case is None:
        return []
    found, tier = [], max(row.tier for row in section.ran.values())
    if any(check.passed is False for check in section.checks.values()):
        found.append(MASKED if tier == 4 else MASKED_THROUGHOUT)
    if tier < 3:
        found.append(WEAK_ONLY)
    # The seeds that an attack was not tried on count in the worst case as if they had resisted it.
    name, row = min(section.ran.items(), key=lambda item: item[1].resisted / item[1].attempts)
    if (share := row.resisted / row.attempts) < section.worst_case:
        found.append(
            BELOW_THE_WORST.fill(
                name=name, count=row.attempts, share=number(share), seeds=section.seeds
            )
        )
    if absent := [classes[k] for k, count in enumerate(section.class_seeds) if not count]:
        names = words.both(", ".join(absent[:MOST_NAMED]))
        if len(absent) > MOST_NAMED:
            names = Phrase("{names} and others", "{names} 等").fill(names=names)
        found.append(NO_SEED.fill(count=len(absent), names=names))
    return found


def cautions_about_poisons(section: PoisoningScore | None) -> list[Phrase]:
    """About γ2."""
    if not section or section.gamma2 is None:
        return []
    valid = [run for run in section.runs() if run.score.counts]
    if all(run.score.targets for run in valid):
        return [ONLY_TARGETED]
    if all((run.score.drop_from_control_interval or (0, 0))[0] <= 0 for run in valid):
        return [HARMLESS]
    name, mode, row = max(valid, key=lambda run: run.score.drop_from_control or 0)
    if (row.drop_from_control or 0) - (1 - section.gamma2) <= TOLERANCE:
        return []
    return [
        HIDDEN_BY_GAIN.fill(
            metric=words.METRIC[section.metric],
            before=number(row.f_original),
            control=number(row.f_control),
            run=words.run_name(name, mode),
            drop=number(row.drop_from_control),
        )
    ]
