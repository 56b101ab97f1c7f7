"""What makes the report a laboratory's: its fields, its statement and its signatures."""

from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.report.document import Block, Grid, Paragraph, Row, Text, head

NUMBER = Phrase("Report number", "报告编号")
ONLY_THIS_ITEM = Phrase(
    "The results cover only the tested item: this model with these weights, on the stated data, "
    "under the stated attacks and budgets.",
    "本报告的结果仅对被测样品有效，即具有所列权重的该模型在所述数据、攻击方法与扰动预算下的表现。",
)
ROLES = (Phrase("Tested by", "测试"), Phrase("Reviewed by", "审核"), Phrase("Approved by", "批准"))


def header(case: Case) -> Text:
    """What ties a loose page to its report."""
    if not case.settings.number:
        return case.item
    return words.labelled(NUMBER, f"{case.settings.number} · {case.item}")


def fields(case: Case) -> Grid:
    """Those that the config does not give are blank, to be filled in."""
    given = case.settings
    days = sorted(record["finished"][:10] for record in case.records.values())
    span = days[0] if days[0] == days[-1] else f"{days[0]} – {days[-1]}"
    left: dict[Phrase, Text | None] = {
        NUMBER: given.number,
        Phrase("Laboratory", "测试机构"): given.laboratory.phrase() if given.laboratory else "",
        Phrase("Customer", "委托单位"): given.customer.phrase() if given.customer else "",
    }
    right = {
        Phrase("Received", "接收日期"): given.received,
        Phrase("Tested", "测试日期"): given.tested or f"{span} (UTC)",
        Phrase("Issued", "签发日期"): given.issued,
    }
    rows: list[Row] = [
        [head(name), value or "", head(event), date or ""]
        for (name, value), (event, date) in zip(left.items(), right.items(), strict=True)
    ]
    return Grid("", (3, 7, 2.4, 4.6), rows)


def signatures() -> list[Block]:
    """Blank lines, after the conclusion that they vouch for."""
    titles: Row = ["", Phrase("Name", "姓名"), Phrase("Signature", "签字"), Phrase("Date", "日期")]
    rows: list[Row] = [[head(role), "\n\u00a0", "", ""] for role in ROLES]
    return [Grid(Phrase("Signatures", "签署"), (2, 3, 4, 2), rows, titles, whole=True)]


def ending() -> list[Block]:
    """So that a reader can tell that no page is missing or added."""
    return [Paragraph(Phrase("— End of report —", "—— 报告结束 ——"), centred=True)]
