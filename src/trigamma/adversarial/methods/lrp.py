"""Signed-gradient steps on the pixels that layer-wise relevance propagation marks as sensitive."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from trigamma.adversarial.attack import Attack
from trigamma.adversarial.moves import cross_entropy
from trigamma.config.fields import Count, Positive, by_effort
from trigamma.lazy import torch
from trigamma.models.tensors import per_image, to_pixels
from trigamma.phrases import Phrase

if TYPE_CHECKING:
    from torch import Tensor

    from trigamma.adversarial.search import Rows, Search
    from trigamma.data.dataset import Shape
    from trigamma.models.classifier import Classifier

NO_RULE = Phrase(
    "LRP has no rule for {operation}, so this model has no heatmap.",
    "LRP 没有适用于{operation}的传播规则，无法为该模型生成热力图。",
)
COMPILED = Phrase("the layers inside a TorchScript module", " TorchScript 模块内部各层")


class LRP(Attack):
    """The method of the patent 评估神经网络图像分类模型鲁棒性的方法及装置. See docs/lrp.md."""

    family = "gradient"
    tier = 3
    title = Phrase("LRP-guided attack", "LRP 热力图引导攻击")
    description = Phrase(
        "At every step, layer-wise relevance propagation (Bach et al., 2015) gives a heatmap for "
        "the original label from the last layer before softmax, and only pixels above its mean "
        "take a signed-gradient step. All steps run, and the final image is judged. Rules: w² for "
        "the first convolution, z⁺ for the others, and ε for linear layers, sums and average "
        "pooling. A pixel's relevance is the signed sum over its channels.",
        "每一步均从 softmax 之前的最后一层出发，用逐层相关性传播（Bach 等，2015）生成原始标签的"
        "热力图，仅对高于热力图均值的像素沿梯度符号方向更新；执行完全部迭代后判定最终图像。"
        "传播规则：首个卷积层用 w² 规则，其余卷积层用 z⁺ 规则，全连接层、求和与平均池化用 ε 规则。"
        "像素的相关性为其各通道相关性的代数和。",
    )

    norm: Literal["linf"] = Field("linf", description="The norm of the budget.")
    steps: Count = by_effort(5, 10, 30, "The patent's n: steps, each with a fresh heatmap.")
    relative_step: Positive | None = Field(
        None,
        description="The patent's ε, as a share of the budget. Default: 1/4, or 1/steps if larger.",
    )
    region: Literal["relevant", "random_mask", "whole_image"] = Field(
        "relevant", description="Which pixels may change. The last two are the report's controls."
    )

    def passes(self, classes: int) -> int:  # noqa: ARG002
        # A heatmap applies every layer once more in each direction.
        return {"relevant": 4, "random_mask": 6, "whole_image": 2}[self.region] * self.steps + 1

    def controls(self) -> dict[str, Attack]:
        regions = ("random_mask", "whole_image") if self.region == "relevant" else ()
        return {r: self.model_copy(update={"region": r, "weight": None}) for r in regions}

    def obstacle(self, model: Classifier, shape: Shape) -> Phrase | None:
        from trigamma.adversarial.relevance import Explained, NotCoveredError

        if any(isinstance(module, torch.jit.ScriptModule) for module in model.modules()):
            return NO_RULE.fill(operation=COMPILED)
        grey = torch.full((2, *shape), 128.0, device=model.device).permute(0, 3, 1, 2)
        try:
            Explained(copy.deepcopy(model).eval().requires_grad_(False), grey)
        except NotCoveredError as error:
            return NO_RULE.fill(operation=error.operation)
        return None

    def run(self, search: Search) -> None:
        rows = search.start()
        if not len(rows):
            return
        if self.region == "whole_image":
            masks = [torch.ones_like(rows.original[:, :1], dtype=torch.bool)] * self.steps
            images = self._follow(search, rows, masks)
        else:
            images, masks, heatmap = self._guide(search, rows)
            if self.region == "random_mask":
                masks = _scattered(masks, search.uniform(rows, heatmap[0].numel()))
                images = self._follow(search, rows, masks)
            else:
                _store_heatmap(search, heatmap)
        # No earlier image is recorded, so the last one is the result even if another did better.
        search.evaluate(rows, images, projected=True)
        areas = torch.stack([mask.flatten(1).sum(1) for mask in masks]).sum(0).cpu().numpy()
        search.columns["mask"] = to_pixels(255.0 * masks[0])
        search.columns["mask_union"] = to_pixels(255.0 * torch.stack(masks).any(0))
        search.columns["mask_share"] = areas / (self.steps * masks[0][0].numel())

    def _guide(self, search: Search, rows: Rows) -> tuple[Tensor, list[Tensor], Tensor]:
        """The final images, each step's mask, and the heatmap of the originals."""
        images, masks = rows.original, []
        for step in range(self.steps):
            heatmap, gradient = _heatmap_and_gradient(search, rows, images)
            if step == 0:
                first = heatmap
            masks.append(heatmap > heatmap.mean((2, 3), keepdim=True))
            images = self._step(search, rows, images, gradient, masks[-1])
        return images, masks, first

    def _follow(self, search: Search, rows: Rows, masks: list[Tensor]) -> Tensor:
        images = rows.original
        for mask in masks:
            _, gradient = search.gradients(rows, images, cross_entropy)
            images = self._step(search, rows, images, gradient, mask)
        return images

    def _step(
        self, search: Search, rows: Rows, images: Tensor, gradient: Tensor, mask: Tensor
    ) -> Tensor:
        size = search.ball.radius * (self.relative_step or max(0.25, 1 / self.steps))
        return search.ball.project(images.add(gradient.sign() * mask, alpha=size), rows.original)


def label_signs(scores: Tensor, labels: Tensor) -> Tensor:
    """N × K: 1 for a score that speaks for the original label, -1 against it, 0 if left out."""
    if labels.ndim == 2:
        # An image with no class at all is explained by what speaks against each.
        return torch.where(labels.any(1, keepdim=True), labels.to(scores.dtype), -1)
    own = torch.zeros_like(scores).scatter_(1, labels[:, None], 1)
    # Two classes may share a single logit, which leaves one of the two scores constant.
    return 2 * own - 1 if scores.shape[1] == 2 else own


def _heatmap_and_gradient(search: Search, rows: Rows, images: Tensor) -> tuple[Tensor, Tensor]:
    from trigamma.adversarial.relevance import Explained

    heatmaps, gradients = [], []
    for start in range(0, len(rows), search.batch_size):
        part = slice(start, start + search.batch_size)
        explained = Explained(search.model, images[part])
        scores = explained.scores.detach()
        relevance = explained.relevance(scores * label_signs(scores, rows.label[part]))
        heatmaps.append(relevance.sum(1, keepdim=True))
        with torch.enable_grad():
            loss = cross_entropy(explained.scores, rows[part]).sum()
        gradients.append(torch.autograd.grad(loss, explained.inputs)[0] / search.model.std)
    search.forward_passes += 2 * len(rows)
    search.backward_passes += 2 * len(rows)
    return torch.cat(heatmaps), torch.cat(gradients).nan_to_num_(0, 0, 0)


def _scattered(masks: list[Tensor], noise: Tensor) -> list[Tensor]:
    """One shuffle of positions for all of a sample's masks keeps their areas and their overlaps."""
    order = noise.argsort(dim=1, stable=True)
    return [mask.flatten(1).gather(1, order).view(mask.shape) for mask in masks]


def _store_heatmap(search: Search, heatmap: Tensor) -> None:
    low, high = heatmap.flatten(1).aminmax(dim=1)
    scaled = (heatmap - per_image(low)) / per_image(high - low)
    search.columns["heatmap"] = to_pixels(255 * scaled.nan_to_num_(0))
    search.columns["heatmap_min"] = low.cpu().numpy()
    search.columns["heatmap_max"] = high.cpu().numpy()
