"""The choices of F in formulas 2 and 3."""

from typing import Literal

Metric = Literal["accuracy", "precision", "recall", "f1", "auc"]
