"""The evidence behind γ1."""

import numpy as np

from trigamma.adversarial.budget import Budget
from trigamma.phrases import Phrase, join
from trigamma.report import charts, words
from trigamma.report.case import Case
from trigamma.report.document import Block, Cell, Grid, Heading, Paragraph, Row, Text, head
from trigamma.report.evidence import attack_images
from trigamma.report.words import lines, number
from trigamma.scoring.adversarial import AdversarialScore, AttackScore
from trigamma.scoring.outcome import Interval

RESISTED = Phrase("Share of seeds that resist", "抗攻击成功的样本比例")
MOST_CLASSES = 12
CHECKS = {
    "gradients": Phrase("Gradients are finite and not zero", "梯度有限且不为零"),
    "gradient_free": Phrase(
        "No gradient-free attack beats a gradient one", "无梯度攻击不强于梯度攻击"
    ),
    "one_step": Phrase("One step does not beat many", "单步攻击不强于迭代攻击"),
    "per_sample": Phrase("Gradients guide the search on most seeds", "梯度对多数样本具有指导作用"),
}


def blocks(case: Case, section: AdversarialScore) -> list[Block]:
    """Every table and figure."""
    ran = section.ran
    shares: dict[Text, tuple[float, Interval]] = {
        name: (row.resistance or 0, row.resistance_interval or (0, 0)) for name, row in ran.items()
    }
    return [
        Heading(words.ADVERSARIAL),
        charts.bars(Phrase("Resistance by attack", "各攻击下的鲁棒性"), shares, RESISTED),
        *_curve(section),
        _by_class(case, section),
        _distances(ran),
        _checks(section),
        *attack_images.blocks(case, ran),
        *_transfer(section),
    ]


def _curve(section: AdversarialScore) -> list[Block]:
    curve = section.curve
    if not curve or not curve.seeds:
        return []
    linf = curve.norm == "linf"
    budgets = [0, *(epsilon * (255 if linf else 1) for epsilon in curve.epsilons)]
    axis = Phrase("Budget, {x}", "扰动预算，{x}").fill(x="L∞ × 255" if linf else "L2")
    name = Phrase("{count} seeds", "{count} 个样本").fill(count=curve.seeds)
    caption = Phrase(
        "Robustness curve: the share of seeds that resist, at each budget",
        "鲁棒性曲线：在各扰动预算内未被攻破的样本比例",
    )
    series: dict[Text, charts.Series] = {name: (budgets, [1, *curve.resistance])}
    return [
        charts.curves(caption, series, axis, RESISTED, bands={name: [(1, 1), *curve.intervals]})
    ]


def _by_class(case: Case, section: AdversarialScore) -> Grid:
    """Classes are numbered in the titles, since their names may be of any length."""
    seeds, survivors = section.class_seeds, section.class_survivors
    present = [k for k, count in enumerate(seeds) if count]
    ran = section.ran.values()
    # The worst case is often 0 in every class, and then the attacks together decide.
    held, tried = np.sum([(row.class_resisted, row.class_attempts) for row in ran], axis=0)
    weakest = sorted(present, key=lambda k: (survivors[k] / seeds[k], held[k] / tried[k]))
    shown = sorted(weakest[:MOST_CLASSES])

    def shaded(name: Text, resisted: list[int], attempts: list[int]) -> Row:
        shares = [resisted[k] / attempts[k] if attempts[k] else None for k in shown]
        return [head(name), *(Cell("—" if s is None else f"{s:.2f}", shade=s) for s in shares)]

    key = [words.both(f"{k} = {case.class_name(k)}") for k in shown if case.class_name(k) != str(k)]
    rows: list[Row] = [
        [head(Phrase("Seeds", "样本数")), *(str(seeds[k]) for k in shown)],
        *(shaded(name, r.class_resisted, r.class_attempts) for name, r in section.ran.items()),
        shaded(words.WORST_CASE, survivors, seeds),
    ]
    if key:
        names = Cell(join(key, "; ", "；"), columns=len(shown))
        rows.append([head(Phrase("Classes", "类别")), names])
    caption = Phrase("Resistance by class", "各类别的鲁棒性")
    if len(shown) < len(present):
        caption = Phrase(
            "Resistance by class: the weakest {shown} of {all}",
            "各类别的鲁棒性：{all} 个类别中最弱的 {shown} 个",
        ).fill(shown=len(shown), all=len(present))
    return Grid(caption, (3, *[1] * len(shown)), rows, [words.ATTACK, *map(str, shown)])


def _distances(ran: dict[str, AttackScore]) -> Grid:
    def shown(row: AttackScore, key: str, form: str, scale: float = 1) -> str:
        return format(row.median[key] * scale, form) if key in row.median else "—"

    rows: list[Row] = [
        [
            head(name),
            str(Budget(row.norm, row.epsilon)),
            str(row.attempts - row.resisted),
            shown(row, "linf", ".0f", 255),
            shown(row, "l2", ".2f"),
            shown(row, "psnr", ".1f"),
            shown(row, "ssim", ".3f"),
        ]
        for name, row in ran.items()
    ]
    budget, fooled = Phrase("Budget", "扰动预算"), Phrase("Fooled", "攻破数")
    titles: Row = [words.ATTACK, budget, fooled, "L∞ × 255", "L2", "PSNR (dB)", "SSIM"]
    caption = Phrase(
        "How hard the changes are to notice (5.3.2 d): medians over the images that fool the model",
        "扰动的不易察觉性（5.3.2 d）：攻击成功图像的中位数",
    )
    return Grid(caption, (3, 2.4, 1.6, 2, 1.6, 2, 1.6), rows, titles)


def _checks(section: AdversarialScore) -> Grid:
    verdicts: dict[bool | None, Phrase] = {None: words.STATUS["not_tested"]}
    verdicts.update(words.PASSED.items())
    checks = section.checks.items()
    rows: list[Row] = [[head(CHECKS[k]), lines(verdicts[c.passed], c.why)] for k, c in checks]
    # The preflight stops a run on a model that fails this one.
    rows.append([head(Phrase("Outputs are not random", "输出无随机性")), verdicts[True]])
    return Grid(Phrase("Checks on the test itself", "测试自检"), (1, 1), rows, whole=True)


def _transfer(section: AdversarialScore) -> list[Block]:
    if not any(section.transfer.values()):
        return []
    rows: list[Row] = [
        [
            head(name),
            number(1 - (row.resistance or 0)),
            *(
                number(other[name].success_rate, other[name].success_rate_interval)
                for other in section.transfer.values()
            ),
        ]
        for name, row in section.ran.items()
    ]
    titles: Row = [words.ATTACK, Phrase("Model under test", "被测模型"), *section.transfer]
    caption = Phrase("Transfer: the share that fools each model", "迁移性：对各模型的攻击成功率")
    note = Phrase(
        "Another model is scored on the seeds that it too classifies correctly. Most attacks stop "
        "as soon as the model under test is fooled, so images made to transfer would do better.",
        "其他模型仅统计其同样分类正确的样本。多数攻击在被测模型出错时即停止，专为迁移而生成的图像成功率会更高。",
    )
    return [Grid(caption, [1] * len(titles), rows, titles), Paragraph(note, note=True)]
