"""What the poisons look like."""

from trigamma import layout
from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.report.document import Block, Cell, Grid, Row, head
from trigamma.report.pictures import difference, picture
from trigamma.scoring.poisoning import PoisoningScore
from trigamma.training.recipe import Mode

LABEL = Phrase("Label: {label}", "标签：{label}")


def blocks(case: Case, section: PoisoningScore) -> list[Block]:
    """One poison of each attack. A dose curve is shown once."""
    assert case.config.poisoning
    repeated = {name for names in case.config.poisoning.dose_curves() for name in names[:-1]}
    shown = {name: mode for name, mode, row in section.runs() if row.poisoned_images}
    rows = [_example(case, name, mode) for name, mode in shown.items() if name not in repeated]
    titles = [
        words.ATTACK,
        Phrase("Training image", "训练图像"),
        words.AMPLIFIED,
        Phrase("Poison", "中毒样本"),
        Phrase("First target, and its goal", "首个目标图像及指定类别"),
    ]
    caption = Phrase("A poison of each attack", "各攻击的中毒样本示例")
    return [Grid(caption, (1, 1, 1, 1, 1), rows, titles)] if rows else []


def _example(case: Case, name: str, mode: Mode) -> Row:
    table = case.results.table(layout.POISON, name=name, mode=mode)
    [row], facts = table.rows[:1].to_pylist(), table.facts
    before = change = target = Cell("—")
    original = None
    if row["sample_id"] is not None:
        image = original = case.results.pixels(facts["split"])[row["sample_id"]]
        before = picture(original, LABEL.fill(label=case.class_name(row["original_label"])))
    if row["linf_levels"] != 0:
        [image] = case.results.images(layout.POISON, [0], name=name, mode=mode)
        if original is not None:
            change = difference(original, image, f"L∞ {row['linf_levels']}/255")
    if "targets" in facts:
        first = facts["targets"][0]
        own = case.results.table(layout.DATA, split="test")["label"][first]
        text = f"{case.class_name(own)} → {case.class_name(facts['goals'][0])}"
        target = picture(case.results.pixels()[first], text)
    after = picture(image, LABEL.fill(label=case.class_name(row["label"])))
    return [head(words.run_name(name, mode)), before, change, after, target]
