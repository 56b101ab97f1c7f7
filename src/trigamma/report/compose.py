"""The report, from its first page to its last."""

from trigamma.phrases import Phrase, join
from trigamma.report import (
    basics,
    clauses,
    conventions,
    dense,
    laboratory,
    traceability,
    verdict,
    words,
)
from trigamma.report.case import Case
from trigamma.report.document import Block, Document, Grid, Heading, Paragraph, Row, head
from trigamma.report.sections import adversarial, backdoor, coverage, hardening, poisoning

TESTS = (adversarial, poisoning, backdoor)
BEYOND = (coverage, hardening)
"""Sections that Annex B has no table for."""
NOTABLE = 0.02
"""The least loss that is listed as a weakness."""
MOST_WEAKNESSES = 4


def compose(case: Case) -> Document:
    """The summary, Annex B's tables in order, and then the evidence."""
    if not case.config.model.classifies:
        return dense.compose(case)
    blocks: list[Block] = [
        *first_page(case),
        Heading(Phrase("Test record (Annex B)", "测试记录（附录B）"), 1),
        basics.annex(case),
        *(test.annex(case) for test in TESTS),
        _statistics(case),
        _conclusion(case),
        Paragraph(conventions.ADDED, note=True),
        *laboratory.signatures(),
        *_evidence(case),
        *traceability.blocks(case),
        clauses.table(case),
        *conventions.blocks(),
        *laboratory.ending(),
    ]
    return Document(
        Phrase("Robustness test report", "神经网络分类模型鲁棒性测试报告"),
        f"{case.item} · T/SAIAS 001—2024",
        blocks,
        laboratory.header(case),
    )


def headlines(case: Case) -> list[Row]:
    """The figures of the first page, which the terminal shows too."""
    if not case.config.model.classifies:
        return dense.headlines(case)
    first: Row = [head(words.CLEAN_ACCURACY), words.gauge(case.summary.model, "clean_accuracy")]
    return [first, *(row for test in (*TESTS, *BEYOND) for row in test.headline(case))]


def first_page(case: Case) -> list[Block]:
    """The scores, the weaknesses and the limits, for a reader who goes no further."""
    caption = Phrase("Scores, from 0 to 1: higher is more robust", "指标（0 至 1，越高越鲁棒）")
    effort = Phrase(
        "Tested on {images} images, with the effort '{effort}'.",
        "测试图像 {images} 幅，测试强度（effort）为 {effort}。",
    ).fill(images=case.summary.model.images, effort=case.config.effort)
    return [
        laboratory.fields(case),
        *verdict.blocks(verdict.judge(case.thresholds, case.summary)),
        Grid(caption, (1, 1), headlines(case)),
        Paragraph(join([effort, *adversarial.scope(case)]), note=True),
        *_weaknesses(case),
        *_cautions(case),
        Paragraph(join([laboratory.ONLY_THIS_ITEM, conventions.ADDED]), note=True),
    ]


def _weaknesses(case: Case) -> list[Block]:
    found = [w for test in TESTS for w in test.weaknesses(case) if w.severity >= NOTABLE]
    rows = [[w.finding, w.measure] for w in sorted(found, reverse=True)[:MOST_WEAKNESSES]]
    titles = [Phrase("Finding", "发现"), Phrase("Measure of clause 4", "第4章对应措施")]
    return [Grid(Phrase("Main weaknesses", "主要薄弱环节"), (7, 3), rows, titles)] if rows else []


def _cautions(case: Case) -> list[Block]:
    rows = [[caution] for test in TESTS for caution in test.cautions(case)]
    return [Grid(Phrase("Limits of these scores", "上述指标的局限"), (1,), rows)] if rows else []


def _evidence(case: Case) -> list[Block]:
    title = Heading(Phrase("Evidence (beyond the standard)", "补充证据（超出标准要求）"), 1)
    blocks = [block for test in (*TESTS, *BEYOND) for block in test.evidence(case)]
    return [title, *blocks] if blocks else []


def _statistics(case: Case) -> Grid:
    rows = [row for test in TESTS for row in test.statistics(case)]
    titles = [head(Phrase("Statistics", "统计表"), columns=5)]
    return Grid(Phrase("Table B.5 Statistics", "表B.5 统计表"), (2, 4.4, 2, 2, 2), rows, titles)


def _conclusion(case: Case) -> Grid:
    rows = [[test.conclusion(case)] for test in TESTS]
    titles = [Phrase("Conclusion", "测试结论")]
    return Grid(Phrase("Table B.6 Conclusion", "表B.6 测试结论"), (1,), rows, titles, whole=True)
