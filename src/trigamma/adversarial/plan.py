"""How long each stage of `ensemble` may run, and what that adds up to. See docs/ensemble.md."""

GENERAL = 10
"""Steps towards any rival, before the rivals are tried one by one."""
SCREEN = 3
"""Steps towards each rival."""
HEATS = ((4, 8), (2, 30))
"""How many of a sample's lines go on, and up to which step."""

CONTRACTION = 10
"""Steps from outside the budget to its edge."""
RESTART_HEATS = ((3, 6), (2, 18))
"""As `HEATS`, for the three restarts of a round."""

PROBE = 16
"""Random squares that check the gradients of every sample that resists them."""
SQUARES = 48
"""Random squares in a round. Three times as many follow a round in which they did best."""
BLIND_SQUARES = 192
"""Random squares in a round, for a sample whose gradients gave next to nothing."""


def most_passes(rivals: int, rounds: int) -> int:
    """The forward and backward passes of a sample on which nothing ever stops early."""
    gradients = 2 * (GENERAL + rivals * SCREEN + _steps(HEATS, SCREEN)) + 1
    probe = 2 * (CONTRACTION + RESTART_HEATS[0][1]) + 1 + PROBE
    restarts = 2 * (CONTRACTION + _steps(RESTART_HEATS, 0)) + 1
    once = gradients + probe + rounds * (restarts + max(3 * SQUARES, BLIND_SQUARES))
    # Everything may run twice, and comparing the bypass with the model takes three passes.
    return 2 * once + 3


def _steps(heats: tuple[tuple[int, int], ...], begin: int) -> int:
    ends = [begin, *(end for _, end in heats)]
    return sum(lines * (end - start) for (lines, end), start in zip(heats, ends, strict=False))
