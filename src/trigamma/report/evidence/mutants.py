"""The guided mutants beside their control."""

import numpy as np

from trigamma import layout
from trigamma.phrases import Phrase
from trigamma.report import charts, pictures, words
from trigamma.report.case import Case
from trigamma.report.document import Block, Grid, Paragraph, Row, head
from trigamma.report.words import lines, number
from trigamma.scoring.coverage import CoverageScore, Growth, Search

GUIDED, CONTROL = Phrase("Guided", "覆盖率引导"), Phrase("Unguided control", "无引导对照")
KEPT = Phrase("Mutants kept", "保留的变异样本")
GAIN = Phrase("New neurons in convolutions", "卷积层新覆盖的神经元")
FAILURES = Phrase("Failures", "失效样本")
FAILING_SEEDS = Phrase("Seeds with a failure", "出现失效的种子")
PASSES = Phrase("Passes of the model", "模型前向与反向计算次数")
EXAMPLES = 4


def blocks(case: Case, section: CoverageScore) -> list[Block]:
    """The comparison both ways, the growth of coverage, the mutators, and a few failures."""
    assert section.guided
    assert section.unguided
    assert section.convolution
    found: list[Block] = [_comparison(case, section.guided, section.unguided)]
    if section.added:
        found += [_growth(case, section.convolution), _mutators(section), *_examples(case)]
    note = Phrase(
        "The enlarged test set is {file}, which can serve as data.test.",
        "扩充后的测试集为 {file}，可直接用作 data.test。",
    )
    return [*found, Paragraph(note.fill(file=layout.ENLARGED), note=True)]


def _comparison(case: Case, *searches: Search) -> Grid:
    def counts(fields: dict[str, Phrase]) -> list[Row]:
        return [[head(t), *(f"{getattr(s, k):,}" for s in searches)] for k, t in fields.items()]

    seeds = Phrase("Seeds that they come from", "所涉及的种子")
    rows: list[Row] = [
        [head(Phrase("With equally many mutants", "变异样本数相同时"), columns=3)],
        *counts({"kept": KEPT, "seeds": seeds, "gain": GAIN, "failures": FAILURES}),
        *counts({"failing_seeds": FAILING_SEEDS}),
        [head(Phrase("Median SSIM", "SSIM 中位数")), *(number(s.median_ssim) for s in searches)],
    ]
    if case.config.model.classifies:
        accuracy = Phrase(
            "Accuracy on the enlarged set ({before} before)",
            "扩充后测试集的准确率（扩充前 {before}）",
        ).fill(before=number(case.summary.model.clean_accuracy))
        rows.append([head(accuracy), *(number(s.accuracy) for s in searches)])
    equal = Phrase(
        "With equally many passes, if the control kept all that it tried",
        "计算次数相同时（对照保留其尝试的全部样本）",
    )
    rows += [
        [head(equal, columns=3)],
        *counts({"passes": PASSES, "tried": Phrase("Mutants tried", "尝试的变异样本")}),
        *counts({"tried_gain": GAIN, "tried_failing_seeds": FAILING_SEEDS}),
        *counts({"tried_failures": Phrase("Failures among those tried", "尝试过的样本中的失效数")}),
    ]
    caption = Phrase("Guided mutants and their control", "引导变异样本与对照")
    return Grid(caption, (5, 2, 2), rows, ["", GUIDED, CONTROL], whole=True)


def _growth(case: Case, convolution: Growth) -> Block:
    def series(table: str) -> charts.Series:
        gains = np.cumsum([0, *case.results.table(table)["gain"]])
        return range(len(gains)), (convolution.before + gains / convolution.total).tolist()

    return charts.curves(
        Phrase("Growth of coverage against the control", "覆盖率的增长及其对照"),
        {GUIDED: series(layout.MUTANTS), CONTROL: series(layout.CONTROL_MUTANTS)},
        KEPT,
        Phrase("Coverage of convolutions", "卷积层覆盖率"),
    )


def _mutators(section: CoverageScore) -> Grid:
    rows: list[Row] = [
        [head(name), *(f"{n:,}" for n in (m.attempts, m.passes, m.kept, m.gain, m.failures))]
        for name, m in section.mutators.items()
    ]
    titles = [Phrase("Last mutator", "末次变异算子"), Phrase("Attempts", "尝试次数"), PASSES]
    caption = Phrase("What each mutator gained", "各变异算子的贡献")
    return Grid(caption, (3, 2, 2, 2, 2, 2), rows, [*titles, KEPT, GAIN, FAILURES])


def _examples(case: Case) -> list[Block]:
    """The failures that are most like their seeds, one for each seed."""
    table = case.results.table(layout.MUTANTS)
    failed, ids, closest = table["failed"], table["sample_id"], dict[int, int]()
    for row in np.argsort(-table["ssim"], kind="stable").tolist():
        if failed[row]:
            closest.setdefault(ids[row], row)
    if not (chosen := sorted(list(closest.values())[:EXAMPLES])):
        return []
    rows: list[Row] = []
    for row, image in zip(chosen, case.results.images(layout.MUTANTS, chosen), strict=True):
        (mutant,) = table.rows.slice(row, 1).to_pylist()
        seed, before, after = case.results.pixels()[mutant["sample_id"]], None, None
        if "iou" in mutant:
            after = f"IoU {mutant['iou']:.2f}"
        elif isinstance(mutant["label"], int):
            before, after = map(case.class_name, (mutant["label"], mutant["prediction"]))
        rows.append(
            [
                pictures.picture(seed, lines(f"#{mutant['sample_id']}", before)),
                pictures.picture(image, lines(after)),
                pictures.difference(seed, image, f"SSIM {mutant['ssim']:.3f}"),
                " → ".join(mutant["lineage"]),
            ]
        )
    titles = [
        Phrase("Seed", "种子"),
        Phrase("Mutant", "变异样本"),
        words.AMPLIFIED,
        Phrase("Mutations", "变异过程"),
    ]
    caption = Phrase("The failures that are most like their seeds", "与种子最相似的失效样本")
    return [Grid(caption, (1, 1, 1, 1), rows, titles)]
