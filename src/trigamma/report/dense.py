"""The report on a detector or a segmenter. The standard covers neither, so it is not cited."""

from trigamma.phrases import Phrase
from trigamma.report import basics
from trigamma.report.case import Case
from trigamma.report.document import Document, Grid, Row, head
from trigamma.report.sections import coverage
from trigamma.report.words import lines


def compose(case: Case) -> Document:
    """The summary, the basic information, and the evidence of coverage."""
    model = case.config.model
    summary = Grid(Phrase("Results", "测试结果"), (1, 1), headlines(case))
    return Document(
        Phrase("Coverage-driven test report", "覆盖率驱动的模型测试报告"),
        " · ".join(filter(None, [model.label, model.version])),
        [summary, basics.annex(case), *coverage.evidence(case)],
    )


def headlines(case: Case) -> list[Row]:
    """Why there is no score, and then the coverage."""
    name = Phrase("Accuracy, γ1, γ2 and γ3", "准确率、γ1、γ2 与 γ3")
    return [[head(name), lines(case.summary.model.why)], *coverage.headline(case)]
