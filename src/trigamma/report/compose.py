"""The report, from its first page to its last."""

from trigamma.phrases import Phrase, join
from trigamma.report import basics, clauses, dense, laboratory, traceability, verdict
from trigamma.report.case import Case
from trigamma.report.document import Block, Cell, Document, Grid, Heading, Paragraph, Row, head
from trigamma.report.sections import adversarial, backdoor, coverage, hardening, poisoning
from trigamma.report.words import headline, lines

TESTS = (adversarial, poisoning, backdoor)
BEYOND = (coverage, hardening)
"""Sections that Annex B has no table for. They give `headline` and `evidence` only."""
NOTABLE = 0.02
"""The least loss that is listed as a weakness."""
MOST_WEAKNESSES = 4

ADDED = Phrase(
    "γ1, γ2 and γ3 are the standard's. The worst case, success rates, controls, the backdoor scan, "
    "coverage, hardening, traceability and the 95% intervals in square brackets go beyond it.",
    "γ1、γ2、γ3 为标准规定的指标；最坏情况、攻击成功率、对照、后门扫描、覆盖率、加固、可追溯性信息"
    "以及方括号内的 95% 置信区间均超出标准要求。",
)
CONVENTIONS = [
    Phrase(
        "Every score runs from 0 to 1, and higher is more robust. Figures in square brackets are "
        "95% intervals for the sampling of test images.",
        "各项指标取值为 0 至 1，越高表示越鲁棒。方括号内为测试图像抽样的 95% 置信区间。",
    ),
    Phrase(
        "An attack image counts only within its budget and as an 8-bit image, judged by the "
        "unmodified model. In table B.5, a failed attack is one that the model resisted.",
        "攻击样本须在扰动预算之内并保存为 8 位图像，由未经改动的模型判定。表B.5 "
        "中的失败攻击次数即抗攻击成功次数。",
    ),
    Phrase(
        "Unless the config states them, weights are proportional to an attack's strength tier (1 "
        "blind, 2 one step, 3 iterative, 4 ensemble) times its budget relative to the usual one, "
        "and the blind attacks together weigh at most 0.1. They are fixed before any result "
        "exists.",
        "除配置另有规定外，权重正比于攻击强度等级（1 盲攻击、2 单步、3 迭代、4 "
        "集成）与相对扰动预算之积，"
        "盲攻击的权重之和不超过 0.1。权重在得到任何结果之前确定。",
    ),
    Phrase(
        "A poisoned run is valid only if its clean control comes within 3 points of the delivered "
        "model, and shuffling every label costs the control at least 3 points.",
        "仅当纯净数据对照与原模型相差不超过 3 个百分点，且打乱全部标签使对照至少下降 3 个百分点时，"
        "中毒测试结果才有效。",
    ),
    Phrase(
        "The standard defines no overall score and no pass mark. A test that did not run has no "
        "score.",
        "标准未规定综合指标与合格线。未执行的测试不给出指标。",
    ),
]


def compose(case: Case) -> Document:
    """The summary, Annex B's tables in order, and then the evidence."""
    if not case.config.model.classifies:
        return dense.compose(case)
    blocks: list[Block] = [
        *_first_page(case),
        Heading(Phrase("Test record (Annex B)", "测试记录（附录B）"), 1),
        basics.annex(case),
        *(test.annex(case) for test in TESTS),
        _statistics(case),
        _conclusion(case),
        Paragraph(ADDED, note=True),
        *laboratory.signatures(),
        *_evidence(case),
        *traceability.blocks(case),
        clauses.table(case),
        Heading(Phrase("Conventions where the standard leaves room", "标准未明确之处所采用的约定")),
        *(Paragraph(text, note=True) for text in CONVENTIONS),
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
    accuracy = headline(case.summary.model, "clean_accuracy")
    first: Row = [head(Phrase("Clean accuracy", "正常样本准确率")), accuracy]
    return [first, *(row for test in (*TESTS, *BEYOND) for row in test.headline(case))]


def _first_page(case: Case) -> list[Block]:
    caption = Phrase("Scores, from 0 to 1: higher is more robust", "指标（0 至 1，越高越鲁棒）")
    found = [w for test in TESTS for w in test.weaknesses(case) if w.severity >= NOTABLE]
    rows = [[w.finding, w.measure] for w in sorted(found, reverse=True)[:MOST_WEAKNESSES]]
    titles = [Phrase("Finding", "发现"), Phrase("Measure of clause 4", "第4章对应措施")]
    weaknesses = Grid(Phrase("Main weaknesses", "主要薄弱环节"), (7, 3), rows, titles)
    return [
        laboratory.fields(case),
        *verdict.blocks(verdict.judge(case.thresholds, case.summary)),
        Grid(caption, (1, 1), headlines(case)),
        *(Paragraph(text) for text in adversarial.cautions(case)),
        *([weaknesses] if rows else []),
        Paragraph(join([laboratory.ONLY_THIS_ITEM, ADDED]), note=True),
    ]


def _evidence(case: Case) -> list[Block]:
    title = Heading(Phrase("Evidence (beyond the standard)", "补充证据（超出标准要求）"), 1)
    blocks = [block for test in (*TESTS, *BEYOND) for block in test.evidence(case)]
    return [title, *blocks] if blocks else []


def _statistics(case: Case) -> Grid:
    rows = [row for test in TESTS for row in test.statistics(case)]
    titles = [head(Phrase("Statistics", "统计表"), columns=5)]
    return Grid(Phrase("Table B.5 Statistics", "表B.5 统计表"), (2, 4.4, 2, 2, 2), rows, titles)


def _conclusion(case: Case) -> Grid:
    rows = [[Cell(lines(test.conclusion(case)))] for test in TESTS]
    titles = [Phrase("Conclusion", "测试结论")]
    return Grid(Phrase("Table B.6 Conclusion", "表B.6 测试结论"), (1,), rows, titles, whole=True)
