"""Clause 5.5 in the report."""

from trigamma import courses
from trigamma.backdoor.scan.recovered import Recovered
from trigamma.backdoor.trigger import Family, InLoop, Trigger
from trigamma.phrases import Phrase, join
from trigamma.report import triggers, words
from trigamma.report.case import Case, Weakness
from trigamma.report.document import Block, Cell, Grid, Heading, Row, head
from trigamma.report.evidence import backdoor as details
from trigamma.report.training import training_of
from trigamma.report.triggers import TITLE, label, rows_of
from trigamma.report.words import lines, number
from trigamma.scoring.backdoor import TriggerScore

TYPE = Phrase("Attack type {n}", "攻击类别{n}")
FAMILY: dict[Family, Phrase] = {
    "input_dependent": Phrase("Annex A.3 a: input-dependent.", "附录A.3 a：触发器与输入相关。"),
    "optimized": Phrase("Annex A.3 b: optimised.", "附录A.3 b：基于优化生成触发器。"),
    "designed": Phrase("Annex A.3 c: designed by hand.", "附录A.3 c：基于非优化生成触发器。"),
}
CONTROLS_TRAINING = Phrase(
    "This attacker controls the training loop, a stronger threat than poisoned data, and trains "
    "for {epochs} epochs.",
    "该攻击者控制训练过程，威胁强于单纯的数据投毒；其训练轮数为 {epochs}。",
)
SCREENING = Phrase("4.1 b, 4.2 c: screening the training data", "4.1 b、4.2 c：检测并清除后门样本")
PRUNING = Phrase("4.1 d, 4.2 c: pruning and backdoor detection", "4.1 d、4.2 c：模型剪枝与后门检测")
PLANTING_KEYS = ("rate", "clean_label", "noise_rate", "training_amplitude", "epochs")


def headline(case: Case) -> list[Row]:
    """Each γ3, with what it was measured on, and the scan's verdict."""
    section = case.summary.backdoor
    if not section or not section.triggers:
        why = words.remark(section) if section else words.TURNED_OFF
        return [[head(Phrase("γ3, backdoor robustness", "γ3 后门攻击鲁棒性")), why or ""]]
    rows: list[Row] = []
    for name, row in section.triggers.items():
        if row.scenario == "scan" and section.scan:
            rows.append([head(triggers.SCAN_TITLE), triggers.verdict(case, section.scan)])
        if row.scenario != "scan" or row.status in ("ok", "partial"):
            title = head(Phrase("γ3, {x}", "γ3 {x}").fill(x=label(name, row)))
            rows.append([title, words.gauge(row, row.gamma3, _gamma3(row))])
    return rows


def weaknesses(case: Case) -> list[Weakness]:
    """The worst of the delivered model, which outranks the worst that could be planted."""
    found: dict[bool, list[Weakness]] = {False: [], True: []}
    for name, row in rows_of(case).items():
        if row.status in ("ok", "partial") and row.steers:
            planted, rate = row.scenario == "implant", row.success_rate or 0
            severity = rate / 2 if planted else rate if row.scenario == "probe" else 1.0
            text = join([triggers.finding(case, name, row), *[triggers.OF_THE_RECIPE] * planted])
            found[planted].append(Weakness(severity, text, SCREENING if planted else PRUNING))
    return [max(group) for group in found.values() if group]


def annex(case: Case) -> Grid:
    """Table B.4."""
    section, settings = case.summary.backdoor, case.config.backdoor
    rows: list[Row] = []
    if section and settings:
        given = settings.triggers()
        for n, (name, row) in enumerate(section.triggers.items(), 1):
            scanned = row.scenario == "scan"
            method = Recovered.description if scanned else _method(case, given[name][1], row)
            title = head(lines(TYPE.fill(n=n), label(name, row)), 4)
            rows += [
                [title, head(words.METHOD_DESCRIPTION), method],
                [head(words.TEST_SIZE), str(row.images)],
                [head(words.MEASURE_USED), words.METRIC[section.metric]],
                [head(words.ROBUSTNESS), _gamma3(row)],
            ]
    rows = rows or [[Cell(words.untested(TITLE, section), columns=3)]]
    caption = Phrase("Table B.4 Backdoor attacks", "表B.4 后门攻击")
    return Grid(caption, (2, 2, 6), rows, [head(TITLE, columns=3)])


def statistics(case: Case) -> list[Row]:
    """Its rows of table B.5."""
    name, rows = Phrase("Backdoor attacks", "后门攻击"), rows_of(case)
    if not rows:
        return [[head(name), Cell(words.STATUS["not_tested"], columns=4)]]
    diagnostic = Phrase("Diagnostic only", "仅供诊断参考")
    body: list[Row] = [
        [
            head(words.numbered(TYPE.fill(n=n), label(key, row)), columns=3),
            diagnostic if row.diagnostic else words.brief(row, row.gamma3),
        ]
        for n, (key, row) in enumerate(rows.items(), 1)
    ]
    return [[head(name, len(rows) + 1), head("", columns=3), head(words.ROBUSTNESS_INDEX)], *body]


def conclusion(case: Case) -> Phrase:
    """Its paragraph of table B.6."""
    if all(row.status == "not_tested" for row in rows_of(case).values()):
        return words.untested(TITLE, case.summary.backdoor)
    return lines(
        *triggers.conclusions(case),
        Phrase(
            "Each γ3 holds for its own type of backdoor only (5.5.1.5).",
            "各项 γ3 只表征对该类特定后门攻击的鲁棒性（5.5.1.5）。",
        ),
    )


def evidence(case: Case) -> list[Block]:
    """What goes beyond Annex B."""
    blocks = details.blocks(case)
    return [Heading(TITLE), *blocks] if blocks else []


def _method(case: Case, trigger: Trigger, row: TriggerScore) -> Phrase:
    if row.scenario != "implant":
        unused = ("target",) if row.scenario == "probe" else ()
        return words.describe(trigger, "mode", *PLANTING_KEYS, *unused)
    parts = [words.describe(trigger, "mode", "epochs"), FAMILY[trigger.family]]
    if row.images:
        course = courses.implant_course(case.config, trigger)
        parts.append(training_of(case, course.mode))
        if isinstance(trigger, InLoop):
            parts.append(CONTROLS_TRAINING.fill(epochs=course.recipe.epochs))
    return lines(*parts)


def _gamma3(row: TriggerScore) -> Phrase:
    figures = Phrase("{gamma3}; attack success rate {rate}", "{gamma3}；攻击成功率 {rate}").fill(
        gamma3=number(row.gamma3, row.gamma3_interval), rate=number(row.success_rate)
    )
    return lines(figures if row.images else None, words.remark(row))
