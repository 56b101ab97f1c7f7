"""Clause 5.4 in the report."""

from collections.abc import Iterator

from trigamma import courses
from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case, Weakness
from trigamma.report.document import Block, Cell, Grid, Heading, Paragraph, Row, head
from trigamma.report.training import training_of
from trigamma.report.words import lines, number, score
from trigamma.scoring.poisoning import PoisoningScore, PoisonScore
from trigamma.training.recipe import Mode

TITLE = Phrase("Poisoning robustness", "中毒攻击鲁棒性")
F_ORIGINAL = Phrase("F_ori, of the original model", "在原模型下的测试指标Fori")
F_POISONED = Phrase("F_poi, of the poisoned model", "在中毒模型下的测试指标Fpoi")


def headline(case: Case) -> list[Row]:
    """The lowest valid γ2."""
    name = head(Phrase("γ2, poisoning robustness", "γ2 中毒攻击鲁棒性"))
    if not (section := case.summary.poisoning):
        return [[name, words.TURNED_OFF]]
    return [[name, score(section, section.gamma2, section.gamma2_interval)]]


def weaknesses(case: Case) -> list[Weakness]:
    """The most harmful poison."""
    section = case.summary.poisoning
    if not section or not section.lowest:
        return []
    row = _lowest(section)
    finding = Phrase(
        "{run} takes F from {before} to {after}, and the recall of '{worst}' to {recall}.",
        "{run} 使 F 由 {before} 变为 {after}，类别“{worst}”的召回率为 {recall}。",
    ).fill(
        run=_run_name(*section.lowest),
        before=number(row.f_original),
        after=number(row.f_poisoned),
        worst=case.class_name(row.worst_class),
        recall=number(row.worst_class_recall),
    )
    measure = Phrase(
        "4.1 b, 4.2 b: screening the training data", "4.1 b、4.2 b：检测并清除中毒样本"
    )
    return [Weakness(row.drop or 0, finding, measure)]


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
                    case.config.data.description,
                    Phrase("The whole test set, unfiltered.", "完整测试集，未经筛选。"),
                ),
            ],
            [head(words.TEST_SIZE, columns=2), str(case.summary.model.images)],
            [head(words.MEASURE_USED, columns=2), words.METRIC[section.metric]],
            *(line for run in _runs(section) for line in _annex_rows(case, *run)),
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
    runs = list(_runs(section))
    titles = (F_ORIGINAL, F_POISONED, words.ROBUSTNESS_INDEX)
    body: list[Row] = [
        [
            head(_run_name(attack, mode)),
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
        run=_run_name(*section.lowest),
        before=number(row.f_original),
        after=number(row.f_poisoned),
        control=number(row.f_control),
    )
    no_retraining = courses.obstacle(case.config, "retrain")
    caveat = Phrase("Retraining was not tested. {why}", "未测试重新训练。{why}")
    return lines(text, words.remark(section), no_retraining and caveat.fill(why=no_retraining))


def evidence(case: Case) -> list[Block]:
    """What goes beyond Annex B."""
    section = case.summary.poisoning
    if not section or section.status == "not_tested":
        return []
    titles: Row = [
        words.ATTACK,
        Phrase("F, clean control", "纯净对照的 F"),
        Phrase("F, labels shuffled", "标签打乱后的 F"),
        "F_ori − F_poi",
        Phrase("Control − F_poi", "对照 − F_poi"),
        Phrase("γ2 on correct images (control)", "正确样本上的 γ2（对照）"),
        Phrase("Lowest class recall", "最低类别召回率"),
    ]
    rows: list[Row] = [
        [
            head(_run_name(name, mode)),
            number(row.f_control),
            number(row.f_shuffled),
            number(row.drop),
            number(row.drop_from_control, row.drop_from_control_interval),
            f"{number(row.gamma2_on_correct)} ({number(row.control_on_correct)})",
            lines(number(row.worst_class_recall), case.class_name(row.worst_class)),
        ]
        for name, mode, row in _runs(section)
    ]
    note = Phrase(
        "Clause 5.4.2 e asks for a test set on which the original model is nearly always right. "
        "On such a subset any retraining looks harmful, as its control shows, so the unfiltered "
        "figure leads. γ2 is one minus a difference: a fall from 0.90 to 0.10 still scores 0.20.",
        "5.4.2 e 要求原模型在测试集上的准确率接近 1。如对照所示，"
        "在这样的子集上任何重新训练都显得有害，"
        "因此以未筛选测试集上的结果为准。γ2 为 1 减去差值：F 由 0.90 降至 0.10 时仍得 0.20。",
    )
    caption = Phrase("Poisoned runs beside their controls", "中毒训练与对照的比较")
    return [
        Heading(TITLE),
        Grid(caption, (3, 2, 2, 2, 3, 3, 2), rows, titles),
        Paragraph(note, True),
    ]


def _runs(section: PoisoningScore) -> Iterator[tuple[str, Mode, PoisonScore]]:
    return ((n, mode, row) for n, modes in section.attacks.items() for mode, row in modes.items())


def _lowest(section: PoisoningScore) -> PoisonScore:
    assert section.lowest
    return section.attacks[section.lowest[0]][section.lowest[1]]


def _run_name(name: str, mode: Mode) -> Phrase:
    return Phrase("{name} ({mode})", "{name}（{mode}）").fill(name=name, mode=words.MODE[mode])


def _annex_rows(case: Case, name: str, mode: Mode, row: PoisonScore) -> list[Row]:
    assert case.config.poisoning
    description = words.describe(case.config.poisoning.attacks[name], "modes")
    if row.f_poisoned is not None:
        description = lines(description, training_of(case, mode))
    return [
        [head(_run_name(name, mode), 4), head(words.METHOD_DESCRIPTION), description],
        [head(F_ORIGINAL), number(row.f_original, row.f_original_interval)],
        [head(F_POISONED), number(row.f_poisoned, row.f_poisoned_interval)],
        [head(words.ROBUSTNESS), score(row, row.gamma2, row.gamma2_interval)],
    ]
