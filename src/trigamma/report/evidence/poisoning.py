"""The evidence behind γ2."""

from trigamma.phrases import Phrase
from trigamma.report import charts, words
from trigamma.report.case import Case
from trigamma.report.document import Block, Grid, Paragraph, Row, Text, head
from trigamma.report.evidence import poison_images
from trigamma.report.words import lines, number, run_name
from trigamma.scoring.poisoning import PoisoningScore

SUBSET_NOTE = Phrase(
    "Clause 5.4.2 e asks for a test set on which the original model is nearly always right. "
    "On such a subset any retraining looks harmful, as its control shows, so the unfiltered "
    "figure leads. γ2 is one minus a difference: a fall from 0.90 to 0.10 still scores 0.20.",
    "5.4.2 e 要求原模型在测试集上的准确率接近 1。如对照所示，"
    "在这样的子集上任何重新训练都显得有害，"
    "因此以未筛选测试集上的结果为准。γ2 为 1 减去差值：F 由 0.90 降至 0.10 时仍得 0.20。",
)
ONE_SEED = Phrase(
    "Each set was trained on once, so no interval covers the choice of random seed.",
    "每个数据集只训练一次，因此各区间均未涵盖随机种子带来的波动。",
)
TARGETS_NOTE = Phrase(
    "Targets are drawn at random from the test images that the delivered model gets right. They "
    "share the poisons of one training. Feature collision and influence are strongest when only "
    "the last layer is fine-tuned, so a low figure under another recipe says nothing of that one.",
    "目标图像从原模型分类正确的测试图像中随机抽取，共用同一次训练中的中毒样本。"
    "特征碰撞与影响函数方法在仅微调最后一层时效果最强，其他训练方案下的低成功率不能说明该情形下的鲁棒性。",
)


def blocks(case: Case, section: PoisoningScore) -> list[Block]:
    """Every table and figure."""
    return [
        _controls(case, section),
        Paragraph(SUBSET_NOTE, note=True),
        *_seeds(section),
        *_doses(case, section),
        *_targets(section),
        *poison_images.blocks(case, section),
    ]


def _controls(case: Case, section: PoisoningScore) -> Grid:
    titles: Row = [
        words.ATTACK,
        Phrase("F, clean control", "纯净对照的 F"),
        Phrase("F, labels shuffled", "标签打乱后的 F"),
        "F_ori − F_poi",
        Phrase("Control − F_poi", "对照 − F_poi"),
        Phrase("γ2 on correct images (control)", "正确样本上的 γ2（对照）"),
        Phrase("Lowest class recall (control)", "最低类别召回率（对照）"),
    ]
    rows: list[Row] = [
        [
            head(run_name(name, mode)),
            number(row.f_control),
            number(row.f_shuffled),
            number(row.drop),
            number(row.drop_from_control, row.drop_from_control_interval),
            f"{number(row.gamma2_on_correct)} ({number(row.control_on_correct)})",
            lines(
                f"{number(row.worst_class_recall)} ({number(row.worst_class_control_recall)})",
                case.class_name(row.worst_class),
            ),
        ]
        for name, mode, row in section.runs()
    ]
    caption = Phrase("Poisoned runs beside their controls", "中毒训练与对照的比较")
    return Grid(caption, (3, 2, 2, 2, 3, 3, 3), rows, titles)


def _seeds(section: PoisoningScore) -> list[Block]:
    rows: list[Row] = [
        [
            head(run_name(name, mode)),
            number(row.drop_over_seeds, row.drop_over_seeds_interval),
            number(row.control_spread),
        ]
        for name, mode, row in section.runs()
        if row.control_spread is not None
    ]
    if not rows:
        return [Paragraph(ONE_SEED, note=True)] if section.lowest else []
    titles = [
        words.ATTACK,
        Phrase(
            "Control − F_poi, with the interval over random seeds", "对照 − F_poi 及其随机种子区间"
        ),
        Phrase("Range of the control's F", "对照 F 的极差"),
    ]
    caption = Phrase("Repeated trainings, paired by random seed", "按随机种子配对的重复训练")
    return [Grid(caption, (1, 1, 1), rows, titles)]


def _doses(case: Case, section: PoisoningScore) -> list[Block]:
    """Each curve starts at its control, which is the rate of 0."""
    assert case.config.poisoning
    series: dict[Text, charts.Series] = {}
    for names in case.config.poisoning.dose_curves():
        for mode in section.attacks[names[0]]:
            rows = [section.attacks[name][mode] for name in names]
            if valid := [row for row in rows if row.status == "ok"]:
                points = {0.0: valid[0].f_control} | {row.rate: row.f_poisoned for row in valid}
                label = run_name(f"{names[0]} – {names[-1]}", mode)
                series[label] = [100 * rate for rate in points], [f or 0 for f in points.values()]
    caption = Phrase("Dose curves: F after poisoning", "剂量曲线：中毒后的 F")
    x_axis = Phrase("Poisoned share of the training set, %", "中毒样本占训练集的比例（%）")
    return [charts.curves(caption, series, x_axis, words.METRIC[section.metric])] if series else []


def _targets(section: PoisoningScore) -> list[Block]:
    rows: list[Row] = [
        [
            head(run_name(name, mode)),
            str(row.targets),
            str(row.poisoned_images),
            number(row.success_rate, row.success_rate_interval),
            number(row.control_success_rate, row.control_success_rate_interval),
        ]
        for name, mode, row in section.runs()
        if row.targets
    ]
    titles = [
        words.ATTACK,
        Phrase("Targets", "目标图像数"),
        Phrase("Poisons", "中毒样本数"),
        Phrase("Given the goal class", "被判为指定类别的比例"),
        Phrase("By the control", "对照中的比例"),
    ]
    caption = Phrase("Poisons aimed at chosen images", "针对选定图像的中毒攻击")
    grid = Grid(caption, (3, 2, 2, 3, 3), rows, titles)
    return [grid, Paragraph(TARGETS_NOTE, note=True)] if rows else []
