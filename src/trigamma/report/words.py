"""How the report writes figures and statuses, and the terms that its parts share."""

from trigamma.phrases import Phrase, join
from trigamma.report.document import Cell, Text
from trigamma.scoring.outcome import Interval, Outcome
from trigamma.scoring.scan import ScanScore
from trigamma.training.recipe import Mode

STATUS = {
    "ok": Phrase("Tested", "已测试"),
    "partial": Phrase("Partial", "部分完成"),
    "inconclusive": Phrase("Inconclusive", "无法判定"),
    "not_tested": Phrase("Not tested", "未测试"),
}
METRIC = {
    "accuracy": Phrase("accuracy", "准确率"),
    "precision": Phrase("macro-averaged precision", "精确率（宏平均）"),
    "recall": Phrase("macro-averaged recall", "召回率（宏平均）"),
    "f1": Phrase("macro-averaged F1", "F1（宏平均）"),
    "auc": Phrase("macro-averaged AUC", "AUC（宏平均）"),
}
MODE = {"retrain": Phrase("retraining", "重新训练"), "finetune": Phrase("fine-tuning", "微调")}
TURNED_OFF = Phrase("Not tested. It is turned off in the config.", "未测试。配置中已关闭该项测试。")
NOT_SUPPLIED = Phrase("not supplied", "未提供")
METHOD_DESCRIPTION = Phrase("Description of the method", "攻击方法说明")
ROBUSTNESS = Phrase("Model robustness", "模型鲁棒性")
ROBUSTNESS_INDEX = Phrase("Robustness index", "模型鲁棒性指标")
TEST_SIZE = Phrase("Size of the test set", "测试集数据量")
MEASURE_USED = Phrase("Measure used", "采用的量化指标")
ATTACK = Phrase("Attack", "攻击")
ADVERSARIAL = Phrase("Adversarial robustness", "对抗攻击鲁棒性")
CLEAN_ACCURACY = Phrase("Clean accuracy", "正常样本准确率")
WORST_CASE = Phrase("Worst case", "最坏情况")
SUCCESS_RATE = Phrase("Success rate", "攻击成功率")
AMPLIFIED = Phrase("Change, amplified", "改动（放大）")
COVERAGE = Phrase("Coverage", "覆盖率")
SCAN = Phrase("Backdoor scan", "后门扫描")
SUSPICIOUS = {True: Phrase("suspicious", "可疑"), False: Phrase("nothing suspicious", "未见可疑")}
PASSED = {True: Phrase("Passed", "通过"), False: Phrase("Failed", "未通过")}


def both(text: Text) -> Phrase:
    """Any text as a phrase."""
    return text if isinstance(text, Phrase) else Phrase(text, text)


def lines(*texts: Text | None) -> Phrase:
    """Texts one under another, leaving out those that are absent."""
    return join([both(text) for text in texts if text], "\n", "\n")


def labelled(label: Text, text: Text) -> Phrase:
    """The two with a colon between them."""
    return join([both(label), both(text)], ": ", "：")


def sentences(first: Text, second: Text) -> Phrase:
    """The two with a full stop between them."""
    return join([both(first), both(second)], ". ", "。")


def qualified(name: Text, note: Text) -> Phrase:
    """A name, and a note in brackets."""
    return Phrase("{name} ({note})", "{name}（{note}）").fill(name=name, note=note)


def run_name(name: Text, mode: Mode) -> Phrase:
    """A poisoning attack in one mode."""
    return qualified(name, MODE[mode])


def count(value: int) -> str:
    """How many images were tried. A test that did not run has no count."""
    return str(value) if value else "—"


def number(value: float | None, interval: Interval | None = None) -> str:
    """Three decimals. Only a perfect score shows as 1.000."""
    if value is None:
        return "—"
    # Weights sum to 1 only as nearly as floats can, and so does a perfect γ1.
    shown = f"{0.999 if 0.999 < round(value, 6) < 1 else value:z.3f}"
    return f"{shown} [{interval[0]:z.3f}, {interval[1]:z.3f}]" if interval else shown


def remark(outcome: Outcome | None) -> Phrase | None:
    """The status where it is not plain success, and the reason. None is a test that is off."""
    if not outcome:
        return TURNED_OFF
    if outcome.status == "ok":
        return outcome.why
    return sentences(STATUS[outcome.status], outcome.why or "")


def score(outcome: Outcome, figure: str) -> Phrase:
    """One of its fields with the interval. A figure is never shown without its status."""
    value, interval = getattr(outcome, figure), getattr(outcome, f"{figure}_interval")
    return lines(None if value is None else number(value, interval), remark(outcome))


def gauge(outcome: Outcome, figure: str, text: Text = "") -> Cell:
    """A `score` of the first page, or a text about it, over a bar if it is valid."""
    bar = getattr(outcome, figure) if outcome.status == "ok" else None
    return Cell(text or score(outcome, figure), bar=bar)


def brief(outcome: Outcome, figure: str) -> Phrase:
    """One of its fields with the status, where the reason stands elsewhere."""
    value = getattr(outcome, figure)
    status = None if outcome.status == "ok" else STATUS[outcome.status]
    return lines(None if value is None else number(value), status)


def scan_verdict(scan: ScanScore | None) -> Phrase:
    """In a word or two."""
    if scan and scan.suspicious is not None:
        return SUSPICIOUS[scan.suspicious]
    return STATUS[scan.status if scan else "not_tested"]


def untested(title: Phrase, outcome: Outcome | None) -> Phrase:
    """The conclusion of a test that gave no figure."""
    return labelled(title, remark(outcome) or "")
