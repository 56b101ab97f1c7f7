"""The attacks that run unless a config lists its own: every family of Annex A.1."""

from typing import Any

_AT_THEIR_DEFAULTS = (
    *("gaussian", "uniform", "salt_and_pepper"),
    *("blur", "brightness", "contrast", "jpeg", "rotation", "shift", "elastic", "stripes"),
    *("occlusion", "fgsm", "pgd", "apgd", "lrp", "advgan", "carlini_wagner", "ddn", "square"),
    *("deepfool", "hop_skip_jump", "ensemble"),
)
DEFAULT_SUITE: dict[str, Any] = {
    **{method.replace("_", "-"): {"method": method} for method in _AT_THEIR_DEFAULTS},
    "ensemble-l2": {"method": "ensemble", "norm": "l2"},
}
