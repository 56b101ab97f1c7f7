"""Coverage-driven testing in the report."""

from trigamma import layout
from trigamma.config.levels import whole_levels
from trigamma.coverage.settings import CoverageSettings
from trigamma.phrases import Phrase
from trigamma.report import words
from trigamma.report.case import Case
from trigamma.report.document import Block, Grid, Heading, Paragraph, Row, head
from trigamma.report.evidence import layers, mutants
from trigamma.report.words import lines, number
from trigamma.scoring.coverage import CoverageScore

PRINCIPAL = Phrase("Principal-mode neuron coverage", "主模态神经元覆盖率")
METHOD = Phrase(
    "Coverage says how much of the network the test images exercise. It is no measure of "
    "robustness. In a convolution's activated map, each channel's largest entry is its principal "
    "neuron, and in a max pool each input that wins its window is. Coverage is the share of "
    "neurons that are principal for some group of images (group size {size}). The method "
    "follows a patent of Beihang University, whose available text breaks off before it defines "
    "principal neurons: that definition is our reconstruction.",
    "覆盖率反映测试图像对网络的测试充分程度，并非鲁棒性指标。卷积层激活后的特征图中，每个通道的最大值"
    "为其主模态神经元；最大池化层中，在池化窗口内取得最大值的输入为主模态神经元。覆盖率是曾在某组图像"
    "（每组 {size} 幅）下成为主模态神经元者的占比。该方法依据北京航空航天大学的专利；"
    "可获得的专利文本在给出主模态神经元的定义之前中断，该定义为本工具的重构。",
)
SEARCH = Phrase(
    "A mutant is kept if it adds coverage in convolutions, and lies within L∞ {linf}/255 of its "
    "original seed with an SSIM of at least {ssim:g}. {oracle} {stop} The control has the same "
    "seeds, mutators and bound, and no guidance. Mutants are chosen, not sampled, so their figures "
    "have no intervals and are no part of γ1.",
    "变异样本须增加卷积层覆盖率，且与原始种子的 L∞ 距离不超过 {linf}/255、SSIM 不低于 {ssim:g}，"
    "方予保留。"
    "{oracle}{stop}对照使用相同的种子、变异算子与差异性要求，但不加引导。变异样本经筛选而非随机抽样得到，"
    "故不给出置信区间，也不计入 γ1。",
)
ORACLE = {
    "detection": Phrase(
        "It fails unless its boxes pair off with those that the model gives its seed, in the same "
        "class and with an IoU of at least {iou:g}.",
        "若其检测框不能与模型对种子给出的检测框按同一类别、IoU 不低于 {iou:g} 一一配对，"
        "即判为失效。",
    ),
    "segmentation": Phrase(
        "It fails if any class with {area:.2%} of the image has an IoU under {iou:g} with the mask "
        "that the model gives its seed.",
        "若任一面积达到图像 {area:.2%} 的类别与模型对种子给出的掩码的 IoU 低于 {iou:g}，"
        "即判为失效。",
    ),
}
BY_LABEL = Phrase(
    "Seeds are correctly classified, and a mutant fails if it is not.",
    "种子均被正确分类；变异样本被错误分类即判为失效。",
)
STOP = {
    "budget": Phrase("The search ended on its budget.", "搜索因预算用尽而结束。"),
    "plateau": Phrase(
        "The search ended when it found nothing new.", "搜索因覆盖率不再增长而结束。"
    ),
}


def headline(case: Case) -> list[Row]:
    """Never without the convolutions' own figure, since pools saturate."""
    if not (section := case.summary.coverage):
        return []
    name = words.qualified(PRINCIPAL, Phrase("of the test, not robustness", "测试充分性，非鲁棒性"))
    figures = None
    if section.convolution and section.guided:
        figures = Phrase(
            "{before} → {after} with {added} mutants, of which the model fails on {failures}. "
            "Convolutions alone: {first} → {last}.",
            "加入 {added} 个变异样本后 {before} → {after}，其中 {failures} 个使模型失效。"
            "仅卷积层：{first} → {last}。",
        ).fill(
            before=number(section.before),
            after=number(section.after),
            added=section.added,
            failures=section.guided.failures,
            first=number(section.convolution.before),
            last=number(section.convolution.after),
        )
    remark = words.remark(section) if figures else section.why
    return [[head(name), lines(figures, remark)]]


def evidence(case: Case) -> list[Block]:
    """Coverage by each criterion, the search for mutants, and the layers."""
    section, settings = case.summary.coverage, case.config.coverage
    if not section or not settings:
        return []
    blocks: list[Block] = [
        Heading(Phrase("Coverage-driven testing", "覆盖率驱动的测试")),
        Paragraph(METHOD.fill(size=settings.group_size)),
        *([Paragraph(section.why)] if section.why else []),
        *_criteria(case, section, settings),
    ]
    if section.guided:
        oracle = ORACLE.get(case.config.model.task, BY_LABEL)
        text = SEARCH.fill(
            linf=whole_levels(settings.linf),
            ssim=settings.ssim,
            oracle=oracle.fill(iou=settings.iou, area=settings.least_area),
            stop=STOP.get(section.stop or "", ""),
        )
        blocks += [Paragraph(text), *mutants.blocks(case, section)]
    return [*blocks, *layers.blocks(case)]


def _criteria(case: Case, section: CoverageScore, settings: CoverageSettings) -> list[Block]:
    criteria = {
        PRINCIPAL: section.principal,
        Phrase("Of which, convolutions", "其中：卷积层"): section.convolution,
        Phrase("Of which, max pools", "其中：最大池化层"): section.max_pool,
        Phrase(
            "Neuron coverage (DeepXplore), threshold {s.threshold:g}",
            "神经元覆盖率（DeepXplore），阈值 {s.threshold:g}",
        ): section.neuron,
        Phrase("Top-k coverage, k = {s.top_k}", "Top-k 覆盖率，k = {s.top_k}"): section.top_k,
        Phrase(
            "k-multisection coverage, k = {s.sections}", "k 多区间覆盖率，k = {s.sections}"
        ): section.multisection,
    }
    rows: list[Row] = [
        [head(name.fill(s=settings)), f"{g.total:,}", *map(number, (g.before, g.after, g.control))]
        for name, g in criteria.items()
        if g
    ]
    titles = [Phrase("Criterion", "覆盖准则"), Phrase("To cover", "覆盖对象数"), *layers.STAGES]
    facts = case.results.facts(layout.LAYERS)
    note = Phrase(
        "The last three criteria take a channel's mean, or a linear layer's feature, as a neuron. "
        "k-multisection divides the ranges seen on {n} images of data.{split}.",
        "后三项准则以通道均值或全连接层的特征为神经元。k 多区间的取值范围来自 data.{split} 中的 "
        "{n} 幅图像。",
    ).fill(n=facts["profile_images"], split=facts["profile_split"])
    grid = Grid(
        Phrase("Coverage by each criterion", "各准则下的覆盖率"), (5, 2, 2, 2, 2), rows, titles
    )
    return [grid, Paragraph(note, note=True)] if rows else []
