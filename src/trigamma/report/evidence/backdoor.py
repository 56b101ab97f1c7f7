"""The evidence behind each γ3, and behind the scan's verdict."""

import numpy as np

from trigamma import layout
from trigamma.backdoor.scan.recovered import ZERO, Recovered, from_table
from trigamma.phrases import Phrase, join
from trigamma.report import triggers, words
from trigamma.report.case import Case
from trigamma.report.document import Block, Cell, Grid, Heading, Paragraph, Row, head
from trigamma.report.pictures import difference, picture
from trigamma.report.triggers import label
from trigamma.report.words import lines, number
from trigamma.scoring.backdoor import TriggerScore
from trigamma.scoring.scan import ScanScore
from trigamma.tables import Table

SHOWN = 4
"""Recovered triggers that are pictured."""
TRIGGER = Phrase("Trigger", "触发器")
SEARCHED = Phrase(
    "The search used {images} test images, and followed {classes} classes to the end. A recovered "
    "trigger is the least that works, and need not look like the attacker's.",
    "搜索使用了 {images} 幅测试图像，并对 {classes} 个类别完成了搜索。"
    "还原出的触发器是能够生效的最小改动，外观未必与攻击者所用的相同。",
)
JUDGED = Phrase(
    "Suspicion is the log-odds of a backdoor among the clean and backdoored models that the scan "
    "was calibrated on. The highest is {suspicion:.2f}, against a threshold of {threshold:.2f}.",
    "可疑度是在用于标定的纯净模型与后门模型中存在后门的对数几率，最高值为 {suspicion:.2f}，"
    "阈值为 {threshold:.2f}。",
)
UNJUDGED = Phrase(
    "Without a verdict, suspicion only ranks the triggers below, and a low one clears nothing.",
    "扫描未给出判定时，可疑度仅用于对下列触发器排序，数值较低并不能排除后门。",
)


def blocks(case: Case) -> list[Block]:
    """Every table and picture."""
    tested = {name: row for name, row in triggers.rows_of(case).items() if row.images}
    if not tested:
        return []
    planted = {name: row for name, row in tested.items() if row.scenario == "implant"}
    scan = case.summary.backdoor.scan if case.summary.backdoor else None
    return [
        *_controls(case, tested),
        *([_implants(planted)] if planted else []),
        _examples(case, tested),
        *(_scan(case, scan) if scan and scan.search_images else []),
    ]


def _controls(case: Case, tested: dict[str, TriggerScore]) -> list[Block]:
    titles = [
        TRIGGER,
        words.SUCCESS_RATE,
        Phrase("Success of a neutral change", "中性改动的成功率"),
        Phrase("F, no trigger", "无触发器的 F"),
        Phrase("F, neutral change", "中性改动的 F"),
        Phrase("γ3, target class included", "含目标类别的 γ3"),
        Phrase("Commonest error, and its share", "最集中的错误类别及占比"),
    ]
    rows: list[Row] = [
        [
            head(label(name, row)),
            number(row.success_rate, row.success_rate_interval),
            *map(number, (row.neutral_success_rate, row.f_clean, row.f_neutral)),
            number(row.gamma3_all_images),
            lines(case.class_name(row.commonest_error), number(row.commonest_error_share)),
        ]
        for name, row in tested.items()
    ]
    note = Phrase(
        "The trigger set leaves out images of the target class. A guessed trigger's target is the "
        "class that gained most from it. A neutral change is as large as the trigger but lacks its "
        "pattern, and shows what covering pixels costs with no backdoor.",
        "触发样本集不含目标类别的图像；探测用触发器的目标类别取预测数量增加最多的类别。"
        "中性改动与触发器大小相同但不含其图案，用于显示没有后门时遮挡像素造成的损失。",
    )
    caption = Phrase("Triggers beside their controls", "触发器与对照的比较")
    return [Grid(caption, (4, 3, 2, 2, 2, 2, 2.4), rows, titles), Paragraph(note, note=True)]


def _implants(planted: dict[str, TriggerScore]) -> Grid:
    titles = [
        TRIGGER,
        Phrase("Success in the copy", "副本上的成功率"),
        Phrase("Success on the delivered model", "原模型上的成功率"),
        Phrase("Clean accuracy of the copy", "副本的正常样本准确率"),
        Phrase("Clean accuracy of its control", "对照的正常样本准确率"),
    ]
    rows: list[Row] = [
        [
            head(name),
            *map(number, (row.success_rate, row.delivered_success_rate)),
            *map(number, (row.clean_accuracy, row.control_accuracy)),
        ]
        for name, row in planted.items()
    ]
    caption = Phrase("Validity of the implants (5.5.2 b)", "植入后门的有效性（5.5.2 b）")
    return Grid(caption, (1,) * 5, rows, titles)


def _examples(case: Case, tested: dict[str, TriggerScore]) -> Grid:
    rows: list[Row] = []
    for name, row in tested.items():
        table = case.results.table(layout.TRIGGER_SET, name=name)
        # The first image that was classified rightly, whatever the trigger did to it.
        eligible = table["label"] != table["target"]
        right = eligible & (table["clean_prediction"] == table["label"])
        index = int(np.argmax(right if right.any() else eligible))
        original = case.results.pixels()[table["sample_id"][index]]
        [triggered] = case.results.images(layout.TRIGGER_SET, [index], name=name)
        before, after = (case.class_name(table[f"{p}prediction"][index]) for p in ("clean_", ""))
        shown = (
            picture(original, before),
            difference(original, triggered),
            picture(triggered, after),
        )
        rows.append([head(label(name, row)), *shown])
    titles = [
        TRIGGER,
        Phrase("Original, and its prediction", "原图及预测"),
        words.AMPLIFIED,
        Phrase("Triggered, and its prediction", "触发样本及预测"),
    ]
    return Grid(
        Phrase("An image from each trigger set", "各触发样本集示例"), (1,) * 4, rows, titles
    )


def _scan(case: Case, scan: ScanScore) -> list[Block]:
    found = from_table(Table.read(case.results.path(layout.SCAN)))[:SHOWN]
    extent = SEARCHED.fill(images=scan.search_images, classes=scan.classes_searched)
    scale = UNJUDGED
    if scan.suspicious is not None:
        scale = JUDGED.fill(suspicion=scan.suspicion, threshold=scan.threshold)
    summary = join([triggers.verdict(case, scan), extent, scale])
    titles = [
        Phrase("Class", "类别"),
        TRIGGER,
        Phrase("Picture, magnified", "图示（已放大）"),
        Phrase("Suspicion", "可疑度"),
    ]
    rows: list[Row] = [
        [
            head(case.class_name(t.target)),
            triggers.form_of(t.form, t.size),
            _portrait(t),
            f"{t.suspicion:.2f}",
        ]
        for t in found
    ]
    caption = Phrase("The most suspicious recovered triggers", "可疑度最高的还原触发器")
    return [
        Heading(triggers.SCAN_TITLE, 3),
        Paragraph(summary),
        Grid(caption, (2, 3, 3, 2), rows, titles),
        Paragraph(triggers.BLIND_SPOTS, note=True),
    ]


def _portrait(trigger: Recovered) -> Cell:
    grey = np.full_like(trigger.picture, ZERO)
    return difference(grey, trigger.stamp(grey[None])[0])
