"""Clause 5.5 in the report."""

from itertools import groupby

from trigamma import courses
from trigamma.backdoor.scan.recovered import Recovered
from trigamma.backdoor.trigger import InLoop, Trigger
from trigamma.phrases import Phrase, join
from trigamma.report import annex_a, methods, triggers, words
from trigamma.report.case import Case, Weakness
from trigamma.report.document import Block, Cell, Grid, Heading, Row, head
from trigamma.report.evidence import backdoor as details
from trigamma.report.triggers import TITLE, label, rows_of
from trigamma.report.words import lines, number
from trigamma.scoring.backdoor import TriggerScore

TYPE = Phrase("Attack type {n}", "攻击类别{n}")
CONTROLS_TRAINING = Phrase(
    "This attacker controls the training loop, a stronger threat than poisoned data.",
    "该攻击者控制训练过程，威胁强于单纯的数据投毒。",
)
GUESSED = Phrase(
    "Guessed triggers rarely fire a real backdoor, so a high γ3 under them does not show that "
    "there is none.",
    "猜测的触发器很少能激活真实后门，其 γ3 较高并不能说明不存在后门。",
)
SCREENING = Phrase("4.1 b, 4.2 c: screening the training data", "4.1 b、4.2 c：检测并清除后门样本")
PRUNING = Phrase("4.1 d, 4.2 c: pruning and backdoor detection", "4.1 d、4.2 c：模型剪枝与后门检测")
PLANTING_KEYS = ("rate", "clean_label", "noise_rate", "training_amplitude", "epochs")


def headline(case: Case) -> list[Row]:
    """Each γ3, with what it was measured on, and the scan's verdict."""
    section = case.summary.backdoor
    if not section or not section.triggers:
        title = Phrase("γ3, backdoor robustness", "γ3 后门攻击鲁棒性")
        return [[head(title), lines(words.remark(section))]]
    rows: list[Row] = []
    # Neighbours that could not be tested for one reason share a row.
    for _, group in groupby(section.triggers.items(), key=_sameness):
        names, (row, *_) = zip(*group, strict=True)
        if row.scenario == "scan" and section.scan:
            rows.append([head(triggers.SCAN_TITLE), triggers.verdict(case, section.scan)])
        if row.scenario != "scan" or row.valid:
            title = Phrase("γ3, {x}", "γ3 {x}").fill(x=label(", ".join(names), row))
            rows.append([head(title), words.gauge(row, "gamma3", _gamma3(row))])
    return rows


def weaknesses(case: Case) -> list[Weakness]:
    """The worst of the delivered model, which outranks the worst that could be planted."""
    delivered, planted = [], []
    for name, row in rows_of(case).items():
        if not (row.valid and row.fires):
            continue
        finding, rate = triggers.finding(case, name, row), row.success_rate or 0
        if row.scenario == "implant":
            planted.append(Weakness(rate / 2, join([finding, triggers.OF_THE_RECIPE]), SCREENING))
        else:
            certain = row.steers and row.scenario != "probe"
            delivered.append(Weakness(1.0 if certain else rate, finding, PRUNING))
    return [max(group) for group in (delivered, planted) if group]


def cautions(case: Case) -> list[Phrase]:
    """What makes a γ3 look better than it is."""
    return [GUESSED] if triggers.quiet_probes(case) else []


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
                [head(words.TEST_SIZE), words.count(row.images)],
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
            head(words.labelled(TYPE.fill(n=n), label(key, row)), columns=3),
            diagnostic if row.diagnostic else words.brief(row, "gamma3"),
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


def _sameness(named: tuple[str, TriggerScore]) -> object:
    name, row = named
    return (row.scenario, row.why) if row.status == "not_tested" else name


def _method(case: Case, trigger: Trigger, row: TriggerScore) -> Phrase:
    if row.scenario != "implant":
        unused = ("target",) if row.scenario == "probe" else ()
        return methods.describe(trigger, "mode", *PLANTING_KEYS, *unused)
    parts = [methods.describe(trigger, "mode", "epochs"), annex_a.TRIGGERS[trigger.family].cited]
    if row.images:
        course = courses.implant_course(case.config, trigger)
        parts.append(methods.describe_training(case, course))
    if isinstance(trigger, InLoop):
        parts.append(CONTROLS_TRAINING)
    return lines(*parts)


def _gamma3(row: TriggerScore) -> Phrase:
    figures = Phrase("{gamma3}; attack success rate {rate}", "{gamma3}；攻击成功率 {rate}").fill(
        gamma3=number(row.gamma3, row.gamma3_interval), rate=number(row.success_rate)
    )
    return lines(figures if row.images else None, words.remark(row))
