"""The report on a detector or a segmenter. The standard covers neither, so it is not cited."""

from dataclasses import replace

from trigamma.phrases import Phrase
from trigamma.report import basics, laboratory, traceability, verdict
from trigamma.report.case import Case
from trigamma.report.document import Document, Grid, Paragraph, Row, head
from trigamma.report.sections import coverage
from trigamma.report.words import lines


def compose(case: Case) -> Document:
    """The summary, the basic information, and the evidence of coverage."""
    summary = Grid(Phrase("Results", "测试结果"), (1, 1), headlines(case))
    return Document(
        Phrase("Coverage-driven test report", "覆盖率驱动的模型测试报告"),
        case.item,
        [
            laboratory.fields(case),
            *verdict.blocks(verdict.judge(case.thresholds, case.summary)),
            summary,
            Paragraph(laboratory.ONLY_THIS_ITEM, note=True),
            replace(basics.annex(case), caption=""),
            *laboratory.signatures(),
            *coverage.evidence(case),
            *traceability.blocks(case),
            *laboratory.ending(),
        ],
        laboratory.header(case),
    )


def headlines(case: Case) -> list[Row]:
    """Why there is no score, and then the coverage."""
    name = Phrase("Accuracy, γ1, γ2 and γ3", "准确率、γ1、γ2 与 γ3")
    return [[head(name), lines(case.summary.model.why)], *coverage.headline(case)]
