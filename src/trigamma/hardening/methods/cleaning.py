"""Cleaning a training set."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from trigamma.config.fields import Positive
from trigamma.hardening.measure import Materials, Remedy
from trigamma.phrases import Phrase
from trigamma.training.recipe import Recipe

if TYPE_CHECKING:
    from trigamma.models.classifier import Classifier
    from trigamma.training.trainer import Log


class Cleaning(Remedy):
    """Its data is the training set, less the suspects that an earlier job has ranked."""

    clause = "4.1 b, 4.2 b"
    splits = ("train",)
    from_scratch = True
    title = Phrase("Cleaning the training set", "训练数据清洗")
    description = Phrase(
        "Training images are ranked by how far their labels disagree with those of similar images, "
        "by spectral signatures (Tran et al., 2018) and by activation clustering (Chen et al., "
        "2018). The model is trained from new weights without the most suspect.",
        "依据标签与相似图像的不一致程度、谱特征（Tran 等，2018）和激活聚类（Chen 等，2018）"
        "对训练样本排序，剔除最可疑的样本后重新训练模型。",
    )

    remove: Annotated[Positive, Field(le=0.5)] = Field(
        0.15, description="The share to remove: half as much again as is feared to be poisoned."
    )

    def usual_recipe(self, known: Recipe | None, finetuning: Recipe) -> Recipe:
        return known or finetuning

    def harden(self, given: Materials) -> tuple[Classifier, Log]:
        return given.train()
