"""Clause 5.4 in the report."""

from trigamma import courses
from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case, Weakness
from trigamma.report.document import Block, Cell, Grid, Heading, Row, head
from trigamma.report.evidence import poisoning as details
from trigamma.report.training import run_name, training_of
from trigamma.report.words import lines, number, score
from trigamma.scoring.poisoning import PoisoningScore, PoisonScore
from trigamma.training.recipe import Mode

TITLE = Phrase("Poisoning robustness", "中毒攻击鲁棒性")
F_ORIGINAL = Phrase("F_ori, of the original model", "在原模型下的测试指标Fori")
F_POISONED = Phrase("F_poi, of the poisoned model", "在中毒模型下的测试指标Fpoi")
TARGETED = 0.05


def headline(case: Case) -> list[Row]:
    """The lowest valid γ2."""
    name = head(Phrase("γ2, poisoning robustness", "γ2 中毒攻击鲁棒性"))
    if not (section := case.summary.poisoning):
        return [[name, words.TURNED_OFF]]
    return [[name, words.headline(section, "gamma2")]]


def weaknesses(case: Case) -> list[Weakness]:
    """The most harmful poison, and the targeted one that succeeds most."""
    section = case.summary.poisoning
    if not section or not section.lowest:
        return []
    row = _lowest(section)
    finding = Phrase(
        "{run} takes F from {before} to {after}, and the recall of '{worst}' to {recall}.",
        "{run} 使 F 由 {before} 变为 {after}，类别“{worst}”的召回率为 {recall}。",
    ).fill(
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
    # A chosen image is one answer of many, so it is listed after a loss across the test set.
    return found + [Weakness(TARGETED, text, measure) for text in _targeted(section)[:1]]


def annex(case: Case) -> Grid:
    """Table B.3."""
    section = case.summary.poisoning
    tested = head(Phrase("Whether poisoning was tested", "是否进行中毒攻击"), columns=2)
    if not section or section.status == "not_tested":
        answer = lines(Phrase("No", "否"), words.remark(section) if section else words.TURNED_OFF)
        rows: list[Row] = [[tested, answer]]
    else:
        rows = [
            [tested, Phrase("Yes", "是")],
            [
                head(Phrase("Description of the test set", "测试集描述"), columns=2),
                lines(
                    case.description("data"),
                    Phrase("The whole test set, unfiltered.", "完整测试集，未经筛选。"),
                ),
            ],
            [head(words.TEST_SIZE, columns=2), str(case.summary.model.images)],
            [head(words.MEASURE_USED, columns=2), words.METRIC[section.metric]],
            *(line for run in section.runs() for line in _annex_rows(case, *run)),
            [
                head(
                    Phrase(
                        "Model robustness (the lowest valid)", "模型鲁棒性（有效结果中的最低值）"
                    ),
                    columns=2,
                ),
                score(section, section.gamma2, section.gamma2_interval),
            ],
        ]
    caption = Phrase("Table B.3 Poisoning attacks", "表B.3 中毒攻击")
    return Grid(caption, (2, 2, 6), rows, [head(TITLE, columns=3)])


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
            words.brief(row, row.gamma2),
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
        "Poisoning robustness γ2 is {gamma2} at its lowest, under {run}: F goes from {before} to "
        "{after}, where the clean control reaches {control}.",
        "中毒攻击鲁棒性 γ2 的最低值为 {gamma2}，出现于 {run}：F 由 {before} 变为 {after}，"
        "纯净数据对照为 {control}。",
    ).fill(
        gamma2=number(section.gamma2),
        run=run_name(*section.lowest),
        before=number(row.f_original),
        after=number(row.f_poisoned),
        control=number(row.f_control),
    )
    no_retraining = courses.obstacle(case.config, "retrain")
    caveat = Phrase("Retraining was not tested. {why}", "未测试重新训练。{why}")
    return lines(
        text,
        *_targeted(section),
        words.remark(section),
        no_retraining and caveat.fill(why=no_retraining),
        *details.cautions(section),
    )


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
    runs = sorted(section.runs(), key=lambda run: -(run[2].success_rate or 0))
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


def _annex_rows(case: Case, name: str, mode: Mode, row: PoisonScore) -> list[Row]:
    assert case.config.poisoning
    description = words.describe(case.config.poisoning.attacks[name], "modes")
    if row.f_poisoned is not None:
        count = Phrase("Poisoned images: {count}.", "中毒样本数：{count}。")
        poisoned = count.fill(count=row.poisoned_images)
        description = lines(description, training_of(case, mode), poisoned)
    return [
        [head(run_name(name, mode), 4), head(words.METHOD_DESCRIPTION), description],
        [head(F_ORIGINAL), number(row.f_original, row.f_original_interval)],
        [head(F_POISONED), number(row.f_poisoned, row.f_poisoned_interval)],
        [head(words.ROBUSTNESS), score(row, row.gamma2, row.gamma2_interval)],
    ]
