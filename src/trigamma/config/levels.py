"""Budgets on the [0, 1] scale, as levels of an 8-bit pixel."""

import math


def whole_levels(epsilon: float) -> int:
    """An L∞ budget floored to the 8-bit grid. 8/255 written as 0.0313725 is still 8."""
    return math.floor(epsilon * 255 + 1e-4)
