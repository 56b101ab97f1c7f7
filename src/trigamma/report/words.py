"""How the report writes figures, statuses and settings, and the terms that its parts share."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from trigamma.config.method import Method
from trigamma.phrases import Phrase, join
from trigamma.report.document import Cell, Text
from trigamma.scoring.outcome import Interval, Outcome

STATUS = {
    "ok": Phrase("Tested", "已测试"),
    "partial": Phrase("Partial", "部分完成"),
    "inconclusive": Phrase("Inconclusive", "无法判定"),
    "not_tested": Phrase("Not tested", "未测试"),
}
METRIC = {
    "accuracy": Phrase("Accuracy", "准确率"),
    "precision": Phrase("Precision (macro average)", "精确率（宏平均）"),
    "recall": Phrase("Recall (macro average)", "召回率（宏平均）"),
    "f1": Phrase("F1 (macro average)", "F1（宏平均）"),
    "auc": Phrase("AUC (macro average)", "AUC（宏平均）"),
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


def both(text: Text) -> Phrase:
    """Any text as a phrase."""
    return text if isinstance(text, Phrase) else Phrase(text, text)


def lines(*texts: Text | None) -> Phrase:
    """Texts one under another, leaving out those that are absent."""
    return join([both(text) for text in texts if text], "\n", "\n")


def numbered(label: Phrase, name: Text) -> Phrase:
    """Annex B's label of a row, and then ours, on one line."""
    return join([label, both(name)], ": ", "：")


def number(value: float | None, interval: Interval | None = None) -> str:
    """Three decimals. Only a perfect score shows as 1.000."""
    if value is None:
        return "—"
    shown = f"{0.999 if 0.999 < value < 1 else value:.3f}"
    return f"{shown} [{interval[0]:.3f}, {interval[1]:.3f}]" if interval else shown


def remark(outcome: Outcome) -> Phrase | None:
    """The status where it is not plain success, and the reason."""
    if outcome.status == "ok":
        return outcome.why
    return Phrase("{status}. {why}", "{status}。{why}").fill(
        status=STATUS[outcome.status], why=outcome.why or ""
    )


def score(outcome: Outcome, value: float | None, interval: Interval | None = None) -> Phrase:
    """A figure, which is never shown without its status."""
    return lines(None if value is None else number(value, interval), remark(outcome))


def gauge(outcome: Outcome, value: float | None, text: Text) -> Cell:
    """A figure of the first page, over a bar if it is valid."""
    return Cell(text, bar=value if outcome.status == "ok" else None)


def headline(outcome: Outcome, figure: str) -> Cell:
    """One of its fields with the interval, as a `gauge`."""
    value = getattr(outcome, figure)
    return gauge(outcome, value, score(outcome, value, getattr(outcome, f"{figure}_interval")))


def brief(outcome: Outcome, value: float | None) -> Phrase:
    """A figure with its status, where the reason stands elsewhere."""
    status = None if outcome.status == "ok" else STATUS[outcome.status]
    return lines(None if value is None else number(value), status)


def untested(title: Phrase, outcome: Outcome | None) -> Phrase:
    """The conclusion of a test that gave no figure."""
    why = remark(outcome) if outcome else TURNED_OFF
    return Phrase("{title}: {why}", "{title}：{why}").fill(title=title, why=why)


def settings(values: BaseModel, *omit: str) -> str:
    """Settings as a config would give them, without the folders of files."""
    return ", ".join(
        f"{key}: {_value(value)}" for key, value in values if key not in omit and value is not None
    )


def describe(method: Method, *omit: str) -> Phrase:
    """What a method does, and the settings that it ran with."""
    stated = settings(method, "method", *omit)
    return lines(
        Phrase("{title}. {text}", "{title}。{text}").fill(
            title=method.title, text=method.description
        ),
        Phrase("Settings: {values}", "参数：{values}").fill(values=stated) if stated else None,
    )


def _value(value: Any) -> str:
    if isinstance(value, BaseModel):
        return f"{{{settings(value)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, str) and ".py:" in value:
        value = Path(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.4g}"
    return value.name if isinstance(value, Path) else str(value)
