"""Clause 5.4 in the report."""

from trigamma import courses
from trigamma.phrases import Phrase
from trigamma.report import methods, words
from trigamma.report.case import Case, Weakness
from trigamma.report.cautions import cautions_about_poisons
from trigamma.report.document import Block, Cell, Grid, Heading, Row, head
from trigamma.report.evidence import poisoning as details
from trigamma.report.words import lines, number, run_name, score
from trigamma.scoring.poisoning import PoisoningScore, PoisonScore, Run

TITLE = Phrase("Poisoning robustness", "中毒攻击鲁棒性")
F_ORIGINAL = Phrase("F_ori, of the original model", "在原模型下的测试指标Fori")
F_POISONED = Phrase("F_poi, of the poisoned model", "在中毒模型下的测试指标Fpoi")
TARGETED = 0.05
"""The severity of a targeted poison. A chosen image is only one answer of many."""


def headline(case: Case) -> list[Row]:
    """The lowest valid γ2."""
    name = head(Phrase("γ2, poisoning robustness", "γ2 中毒攻击鲁棒性"))
    if not (section := case.summary.poisoning):
        return [[name, words.TURNED_OFF]]
    return [[name, words.gauge(section, "gamma2")]]


def weaknesses(case: Case) -> list[Weakness]:
    """The most harmful poison, and the targeted one that succeeds most."""
    section = case.summary.poisoning
    if not section or not section.lowest:
        return []
    row = _lowest(section)
    finding = Phrase(
        "Poisoning by {run} takes {metric} from {before} to {after}. The class '{worst}' is left "
        "with a recall of {recall} (control: {control}).",
        "中毒攻击 {run}使{metric}由 {before} 变为 {after}，类别“{worst}”的召回率为 {recall}"
        "（对照为 {control}）。",
    ).fill(
        metric=words.METRIC[section.metric],
        control=number(row.worst_class_control_recall),
        run=run_name(*section.lowest),
        before=number(row.f_original),
        after=number(row.f_poisoned),
        worst=case.class_name(row.worst_class),
        recall=number(row.worst_class_recall),
    )
    measure = Phrase(
        "4.1 b, 4.2 b: screening the training data", "4.1 b、4.2 b：检测并清除中毒样本"
    )
    found = [Weakness(row.drop or 0, finding, measure)]
    return found + [Weakness(TARGETED, text, measure) for text in _targeted(section)[:1]]


def cautions(case: Case) -> list[Phrase]:
    """What makes γ2 look better than it is."""
    section = case.summary.poisoning
    found = cautions_about_poisons(section)
    if section and section.lowest and (why := courses.obstacle(case.config, "retrain")):
        text = Phrase("γ2 does not cover retraining. {why}", "γ2 不涵盖重新训练。{why}")
        found.append(text.fill(why=why))
    return found


def annex(case: Case) -> Grid:
    """Table B.3."""
    section = case.summary.poisoning
    tested = head(Phrase("Whether poisoning was tested", "是否进行中毒攻击"), columns=2)
    rows: list[Row] = [[tested, lines(Phrase("No", "否"), words.remark(section))]]
    if section and section.status != "not_tested":
        lowest = Phrase("Model robustness (the lowest valid)", "模型鲁棒性（有效结果中的最低值）")
        rows = [
            [tested, Phrase("Yes", "是")],
            *_common_rows(case, section),
            *(row for run in section.runs() for row in _run_rows(case, run)),
            [head(lowest, columns=2), score(section, "gamma2")],
        ]
    caption = Phrase("Table B.3 Poisoning attacks", "表B.3 中毒攻击")
    return Grid(caption, (2, 2.9, 6), rows, [head(TITLE, columns=3)])


def statistics(case: Case) -> list[Row]:
    """Its rows of table B.5."""
    name, section = Phrase("Poisoning attacks", "中毒攻击"), case.summary.poisoning
    if not section or section.status == "not_tested":
        return [[head(name), Cell(words.STATUS["not_tested"], columns=4)]]
    runs = section.runs()
    titles = (F_ORIGINAL, F_POISONED, words.ROBUSTNESS_INDEX)
    body: list[Row] = [
        [
            head(run_name(attack, mode)),
            number(row.f_original),
            number(row.f_poisoned),
            words.brief(row, "gamma2"),
        ]
        for attack, mode, row in runs
    ]
    return [[head(name, len(runs) + 1), head(""), *map(head, titles)], *body]


def conclusion(case: Case) -> Phrase:
    """Its paragraph of table B.6."""
    section = case.summary.poisoning
    if not section or not section.lowest:
        return words.untested(TITLE, section)
    row = _lowest(section)
    text = Phrase(
        "Poisoning robustness γ2 is {gamma2} at its lowest, under {run}: {metric} goes from "
        "{before} to {after}, where the clean control reaches {control}.",
        "中毒攻击鲁棒性 γ2 的最低值为 {gamma2}，出现于 {run}：{metric}由 {before} 变为 {after}，"
        "纯净数据对照为 {control}。",
    ).fill(
        gamma2=number(section.gamma2),
        metric=words.METRIC[section.metric],
        run=run_name(*section.lowest),
        before=number(row.f_original),
        after=number(row.f_poisoned),
        control=number(row.f_control),
    )
    return lines(text, *_targeted(section), words.remark(section), *cautions(case))


def evidence(case: Case) -> list[Block]:
    """What goes beyond Annex B."""
    section = case.summary.poisoning
    if not section or section.status == "not_tested":
        return []
    return [Heading(TITLE), *details.blocks(case, section)]


def _targeted(section: PoisoningScore) -> list[Phrase]:
    """The valid targeted runs that turn more targets than their controls, the best first."""
    text = Phrase(
        "{run} gives {share:.0%} of {count} chosen images the attacker's class (control: "
        "{control:.0%}), which γ2 barely shows.",
        "{run} 使 {count} 幅选定图像中的 {share:.0%} 被判为攻击者指定的类别（对照为 "
        "{control:.0%}），而 γ2 几乎无法体现这一点。",
    )
    runs = sorted(section.runs(), key=lambda run: -(run.score.success_rate or 0))
    return [
        text.fill(
            run=run_name(name, mode),
            share=row.success_rate,
            count=row.targets,
            control=row.control_success_rate,
        )
        for name, mode, row in runs
        if row.status == "ok" and (row.success_rate or 0) > (row.control_success_rate or 0)
    ]


def _lowest(section: PoisoningScore) -> PoisonScore:
    assert section.lowest
    return section.attacks[section.lowest[0]][section.lowest[1]]


def _common_rows(case: Case, section: PoisoningScore) -> list[Row]:
    """What holds for every run."""
    whole = Phrase("The whole test set, unfiltered.", "完整测试集，未经筛选。")
    modes = dict.fromkeys(run.mode for run in section.runs() if run.score.f_poisoned is not None)
    trainings = (methods.describe_training(case, courses.course(case.config, m)) for m in modes)
    rows = {
        Phrase("Description of the test set", "测试集描述"): lines(case.description("data"), whole),
        words.TEST_SIZE: lines(str(case.summary.model.images)),
        words.MEASURE_USED: words.METRIC[section.metric],
        Phrase("How poisoned models are made", "中毒模型生成方法"): lines(*trainings),
    }
    return [[head(title, columns=2), text] for title, text in rows.items() if text.en]


def _run_rows(case: Case, run: Run) -> list[Row]:
    assert case.config.poisoning
    name, mode, row = run
    description = methods.describe(case.config.poisoning.attacks[name], "modes")
    if row.poisoned_images is not None:
        count = words.labelled(Phrase("Poisoned images", "中毒样本数"), str(row.poisoned_images))
        description = lines(description, count)
    return [
        [head(run_name(name, mode), 4), head(words.METHOD_DESCRIPTION), description],
        [head(F_ORIGINAL), number(row.f_original, row.f_original_interval)],
        [head(F_POISONED), number(row.f_poisoned, row.f_poisoned_interval)],
        [head(words.ROBUSTNESS), score(row, "gamma2")],
    ]
