"""Hardening in the report: before and after, cleaning, and screens."""

from collections.abc import Iterator
from typing import NamedTuple

from trigamma import courses, layout, retests
from trigamma.hardening.measure import Remedy, Screen
from trigamma.hardening.repair import Repair
from trigamma.phrases import Phrase
from trigamma.report import methods, words
from trigamma.report.case import Case
from trigamma.report.cautions import cautions_about_attacks
from trigamma.report.document import Block, Cell, Grid, Heading, Paragraph, Row, Text, head
from trigamma.report.words import brief, lines, number
from trigamma.scoring.backdoor import TriggerScore
from trigamma.scoring.hardening import DETECTORS, HardeningScore
from trigamma.scoring.outcome import Outcome

TITLE = Phrase("Hardening: {name}", "加固：{name}")
KINDS = {**words.MODE, "implant": Phrase("backdoor", "后门")}
DETECTOR_NAMES = (
    Phrase("Recall: label consistency", "召回率：标签一致性"),
    Phrase("Recall: spectral", "召回率：谱特征"),
    Phrase("Recall: clustering", "召回率：激活聚类"),
)
RETESTED = Phrase(
    "Every test shown was run anew on the hardened model, whose weights are in {file}. Its "
    "poisoning and implanting are tested by fine-tuning, so only such results are set side by "
    "side.",
    "所列测试均针对加固后的模型重新执行，其权重见 {file}。"
    "加固后的模型仅通过微调进行中毒与后门植入测试，"
    "因此只比较同类结果。",
)
HALF = Phrase(
    "Half of the test set served the hardening, and the retest used the other {count} images. The "
    "accuracies are both on those; the other figures before are on the whole test set.",
    "测试集的一半用于加固，复测使用其余 {count} 幅图像。两项准确率均基于这些图像；"
    "加固前的其他指标基于完整测试集。",
)
ON_HALF = Phrase("Retested on half of the test set.", "复测仅使用一半测试集。")
UNPROVEN = Phrase(
    "A scan that finds nothing does not prove a repair. Only the figures of a known trigger show "
    "whether the real backdoor is gone.",
    "复扫未发现后门并不能证明后门已被清除。只有已知触发器的结果才能表明真实后门是否仍然存在。",
)
UNAWARE = Phrase(
    "These figures are for an attacker who does not know of the screen. One who does can aim to "
    "pass it.",
    "上述结果针对不知晓筛查机制的攻击者；知晓该机制的攻击者可以有针对性地规避。",
)


class Change(NamedTuple):
    """A figure before and after hardening."""

    name: Text
    before: Text
    after: Text
    leads: bool = False
    """Whether it belongs on the first page."""


def headline(case: Case) -> list[Row]:
    """For each hardened model, its cost, and the figure that its measure aims at."""
    arrow = Phrase("{name}: {before} → {after}", "{name}：{before} → {after}")
    rows: list[Row] = []
    for name, row in (case.summary.hardening or {}).items():
        if row.model:
            texts = [arrow.fill(**c._asdict()) for c in _changes(case, row) if c.leads]
            part = ON_HALF if row.model.images < case.summary.model.images else None
            new = _new_cautions(case, row)
            rows.append([head(TITLE.fill(name=name)), lines(*texts, part, *new)])
    return rows


def evidence(case: Case) -> list[Block]:
    """A part for each measure."""
    blocks: list[Block] = []
    for name, row in (case.summary.hardening or {}).items():
        measure = case.config.hardening[name]
        clause = Phrase("Clause {x}.", "对应条款：{x}。").fill(x=measure.clause)
        blocks += [
            Heading(TITLE.fill(name=name)),
            Paragraph(lines(methods.describe(measure), clause)),
        ]
        if isinstance(measure, Remedy):
            blocks += _before_and_after(case, name, measure, row)
        if row.cleaning:
            blocks.append(_cleaning(row))
        if isinstance(measure, Screen):
            blocks += [_screening(row), Paragraph(UNAWARE, note=True)]
    return blocks


def _new_cautions(case: Case, row: HardeningScore) -> list[Phrase]:
    """A measure can raise its scores by hiding gradients, or by giving up on a class."""
    before, after = (
        cautions_about_attacks(tested.adversarial, case.summary.model.classes)
        for tested in (case.summary, row)
    )
    return [caution for caution in after if caution not in before]


def _change(
    name: Text, figure: str, before: Outcome, after: Outcome, leads: bool = False
) -> Change:
    return Change(name, brief(before, figure), brief(after, figure), leads)


def _changes(case: Case, after: HardeningScore) -> Iterator[Change]:
    assert after.model
    before = case.summary
    accuracies = number(after.accuracy_before), number(after.model.clean_accuracy)
    yield Change(words.CLEAN_ACCURACY, *accuracies, leads=True)
    if before.adversarial and after.adversarial:
        sections = before.adversarial, after.adversarial
        yield _change("γ1", "gamma1", *sections)
        yield _change(words.WORST_CASE, "worst_case", *sections, leads=True)
        for name, row in after.adversarial.attacks.items():
            if row.tier == 4:
                title = Phrase("Resistance to {name}", "抵抗 {name}").fill(name=name)
                yield _change(title, "resistance", before.adversarial.attacks[name], row)
    if before.poisoning and after.poisoning:
        for name, mode, run in after.poisoning.runs():
            if mode == "finetune" and (earlier := before.poisoning.attacks[name].get(mode)):
                yield _change(f"γ2, {name}", "gamma2", earlier, run)
    if before.backdoor and after.backdoor:
        for name, trigger in after.backdoor.triggers.items():
            triggers = before.backdoor.triggers[name], trigger
            if _comparable(case, name, *triggers):
                title = Phrase("Success of {name}", "{name} 的攻击成功率").fill(name=name)
                yield _change(f"γ3, {name}", "gamma3", *triggers)
                yield _change(title, "success_rate", *triggers, leads=trigger.scenario == "known")
        if before.backdoor.scan and after.backdoor.scan:
            yield Change(
                words.SCAN,
                words.scan_verdict(before.backdoor.scan),
                words.scan_verdict(after.backdoor.scan),
            )


def _comparable(case: Case, name: str, before: TriggerScore, after: TriggerScore) -> bool:
    if before.scenario == "implant":
        assert case.config.backdoor
        return courses.implant_mode(case.config, case.config.backdoor.implant[name]) == "finetune"
    return before.scenario == "known" or (
        before.scenario == "probe" and (before.fires or after.fires)
    )


def _before_and_after(case: Case, name: str, remedy: Remedy, row: HardeningScore) -> list[Block]:
    assert row.model
    cost = number(row.accuracy_cost, row.accuracy_cost_interval)
    rows: list[Row] = [[head(c.name), c.before, c.after] for c in _changes(case, row)]
    rows.insert(1, [head(Phrase("Cost in accuracy", "准确率代价")), Cell(cost, columns=2)])
    if row.removed is not None:
        removed = Phrase("Training images removed", "剔除的训练样本数")
        rows.append([head(removed), Cell(str(row.removed), columns=2)])
    titles: Row = ["", Phrase("Before", "加固前"), Phrase("After", "加固后")]
    retest = retests.retest(case.config, remedy).retest
    notes = lines(
        RETESTED.fill(file=layout.HARDENED_WEIGHTS.format(name=name)),
        HALF.fill(count=row.model.images) if retest and retest.half else None,
        UNPROVEN if isinstance(remedy, Repair) else None,
        *_new_cautions(case, row),
    )
    caption = Phrase("Before and after", "加固前后对比")
    return [Grid(caption, (2, 1, 1), rows, titles), Paragraph(notes, note=True)]


def _cleaning(row: HardeningScore) -> Grid:
    rows: list[Row] = []
    for attack, kinds in row.cleaning.items():
        for kind, found in kinds.items():
            name = head(words.qualified(attack, KINDS[kind]))
            if found.recall is None:
                rows.append([name, Cell(lines(words.remark(found)), columns=6)])
                continue
            alone = (found.detectors[key].recall for key in DETECTORS)
            rows.append(
                [name, *map(number, (found.precision, found.recall, found.clean_removed, *alone))]
            )
    titles: Row = [
        words.ATTACK,
        Phrase("Precision", "精确率"),
        Phrase("Recall", "召回率"),
        Phrase("Clean images removed", "误删的正常样本比例"),
        *DETECTOR_NAMES,
    ]
    caption = Phrase(
        "Cleaning, on this test's poisoned sets", "清洗方法在本次测试各中毒数据集上的效果"
    )
    return Grid(caption, (3, 2, 2, 2, 2, 2, 2), rows, titles)


def _screening(row: HardeningScore) -> Grid:
    rows: list[Row] = [
        [head(attack), Cell(lines(words.remark(found)), columns=3)]
        if found.detection_rate is None
        else [
            head(attack),
            str(found.images),
            number(found.detection_rate, found.detection_rate_interval),
            number(found.false_alarm_rate, found.false_alarm_rate_interval),
        ]
        for attack, found in row.screening.items()
    ]
    titles: Row = [
        words.ATTACK,
        Phrase("Successful attack images", "成功的攻击样本数"),
        Phrase("Detected", "检出率"),
        Phrase("False alarms", "误报率"),
    ]
    return Grid(Phrase("Screening inputs", "输入筛查"), (3, 2, 3, 3), rows, titles)
