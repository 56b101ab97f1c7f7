"""Clause 5.5 in the report."""

from trigamma import courses
from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case, Weakness
from trigamma.report.document import Block, Cell, Grid, Heading, Paragraph, Row, head
from trigamma.report.training import training_of
from trigamma.report.words import lines, number, score
from trigamma.scoring.backdoor import STEERS, TriggerScore

TITLE = Phrase("Backdoor robustness", "后门攻击鲁棒性")
TYPE = Phrase("Attack type {n}", "攻击类别{n}")
SCENARIO = {
    "known": Phrase("known trigger, on the delivered model", "已知触发器，测试原模型"),
    "implant": Phrase("implanted in a copy", "植入模型副本"),
}


def headline(case: Case) -> list[Row]:
    """Each γ3, with what it was measured on."""
    section = case.summary.backdoor
    if not section or not section.triggers:
        why = words.remark(section) if section else words.TURNED_OFF
        return [[head(Phrase("γ3, backdoor robustness", "γ3 后门攻击鲁棒性")), why or ""]]
    return [
        [head(Phrase("γ3, {x}", "γ3 {x}").fill(x=_name(name, row))), _gamma3(row)]
        for name, row in section.triggers.items()
    ]


def weaknesses(case: Case) -> list[Weakness]:
    """A backdoor in the delivered model outranks one that could be planted in a copy."""
    found = []
    for name, row in _rows(case).items():
        if row.status == "ok" and row.success_rate and row.success_rate >= STEERS:
            planted = row.scenario == "implant"
            measure = (
                Phrase(
                    "4.1 b, 4.2 c: screening the training data", "4.1 b、4.2 c：检测并清除后门样本"
                )
                if planted
                else Phrase(
                    "4.1 d, 4.2 c: pruning and backdoor detection",
                    "4.1 d、4.2 c：模型剪枝与后门检测",
                )
            )
            severity = row.success_rate / 2 if planted else 1.0
            found.append(Weakness(severity, _finding(case, name, row), measure))
    return sorted(found, reverse=True)[:2]


def annex(case: Case) -> Grid:
    """Table B.4."""
    section, settings = case.summary.backdoor, case.config.backdoor
    rows: list[Row] = []
    if section and settings:
        for n, (name, (scenario, trigger)) in enumerate(settings.triggers().items(), 1):
            row, planted = section.triggers[name], scenario == "implant"
            description = lines(
                words.describe(trigger, "mode", *(() if planted else ("rate",))),
                training_of(case, courses.implant_mode(case.config, trigger))
                if planted and row.images
                else None,
            )
            title = head(lines(TYPE.fill(n=n), _name(name, row)), 4)
            rows += [
                [title, head(words.METHOD_DESCRIPTION), description],
                [head(words.TEST_SIZE), str(row.images)],
                [head(words.MEASURE_USED), words.METRIC[section.metric]],
                [head(words.ROBUSTNESS), _gamma3(row)],
            ]
    rows = rows or [[Cell(words.untested(TITLE, section), columns=3)]]
    caption = Phrase("Table B.4 Backdoor attacks", "表B.4 后门攻击")
    return Grid(caption, (2, 2, 6), rows, [head(TITLE, columns=3)])


def statistics(case: Case) -> list[Row]:
    """Its rows of table B.5."""
    name, rows = Phrase("Backdoor attacks", "后门攻击"), _rows(case)
    if not rows:
        return [[head(name), Cell(words.STATUS["not_tested"], columns=4)]]
    body: list[Row] = [
        [head(lines(TYPE.fill(n=n), _name(key, row)), columns=3), words.brief(row, row.gamma3)]
        for n, (key, row) in enumerate(rows.items(), 1)
    ]
    return [[head(name, len(rows) + 1), head("", columns=3), head(words.ROBUSTNESS_INDEX)], *body]


def conclusion(case: Case) -> Phrase:
    """Its paragraph of table B.6."""
    rows = _rows(case)
    if all(row.status == "not_tested" for row in rows.values()):
        return words.untested(TITLE, case.summary.backdoor)
    return lines(
        *(
            _finding(case, name, row)
            if row.status == "ok"
            else words.untested(_name(name, row), row)
            for name, row in rows.items()
        ),
        Phrase(
            "Each γ3 holds for its own type of backdoor only (5.5.1.5).",
            "各项 γ3 只表征对该类特定后门攻击的鲁棒性（5.5.1.5）。",
        ),
    )


def evidence(case: Case) -> list[Block]:
    """What goes beyond Annex B."""
    titles = [
        Phrase("Trigger", "触发器"),
        Phrase("Success rate", "攻击成功率"),
        Phrase("On the delivered model", "原模型上的成功率"),
        Phrase("F, no trigger", "无触发器的 F"),
        Phrase("F, neutral change", "中性改动的 F"),
        Phrase("γ3, target class included", "含目标类别的 γ3"),
        Phrase("Commonest error", "最集中的错误类别"),
    ]
    rows: list[Row] = [
        [
            head(_name(name, row)),
            number(row.success_rate, row.success_rate_interval),
            number(row.delivered_success_rate),
            number(row.f_clean),
            number(row.f_neutral),
            number(row.gamma3_all_images),
            lines(case.class_name(row.commonest_error), number(row.commonest_error_share)),
        ]
        for name, row in _rows(case).items()
        if row.images
    ]
    note = Phrase(
        "The trigger set leaves out images of the target class. A neutral change is as large as "
        "the trigger but lacks its pattern, and shows what covering pixels costs with no backdoor.",
        "触发样本集不含目标类别的图像。中性改动与触发器大小相同但不含其图案，用于显示没有后门时遮挡像素造成的损失。",
    )
    caption = Phrase("Triggers beside their controls", "触发器与对照的比较")
    grid = Grid(caption, (3, 3, 2, 2, 2, 2, 2), rows, titles)
    return [Heading(TITLE), grid, Paragraph(note, True)] if rows else []


def _rows(case: Case) -> dict[str, TriggerScore]:
    return case.summary.backdoor.triggers if case.summary.backdoor else {}


def _name(name: str, row: TriggerScore) -> Phrase:
    return Phrase("{name} ({how})", "{name}（{how}）").fill(name=name, how=SCENARIO[row.scenario])


def _gamma3(row: TriggerScore) -> Phrase:
    success = Phrase("Attack success rate {rate}", "攻击成功率 {rate}")
    return lines(
        score(row, row.gamma3, row.gamma3_interval),
        success.fill(rate=number(row.success_rate)) if row.images else None,
    )


def _finding(case: Case, name: str, row: TriggerScore) -> Phrase:
    if row.scenario == "implant":
        text = Phrase(
            "In a copy trained on poisoned data, {name} sends {rate:.1%} of images to '{target}' "
            "(γ3 {gamma3}). This is a finding about the architecture and recipe, not about the "
            "delivered weights.",
            "在使用中毒数据训练的模型副本中，{name} 使 {rate:.1%} 的图像被识别为“{target}”（γ3 为 "
            "{gamma3}）。"
            "该结果针对网络结构与训练方案，而非原模型权重。",
        )
    else:
        text = Phrase(
            "On the delivered model, {name} sends {rate:.1%} of images to '{target}' (γ3 "
            "{gamma3}).",
            "在原模型上，{name} 使 {rate:.1%} 的图像被识别为“{target}”（γ3 为 {gamma3}）。",
        )
    target = case.class_name(row.target)
    return text.fill(name=name, rate=row.success_rate, target=target, gamma3=number(row.gamma3))
