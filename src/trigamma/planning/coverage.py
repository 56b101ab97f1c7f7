"""The jobs of coverage-driven testing."""

from collections.abc import Iterator

from trigamma import layout
from trigamma.coverage.settings import PROFILE_IMAGES, USUAL_PASSES
from trigamma.evaluation import Evaluation
from trigamma.planning.jobs import Job, Sizes, subject_of


def jobs(config: Evaluation) -> Iterator[Job]:
    """The test set's coverage, the guided mutants, their control, and the coverage with each."""
    if not (settings := config.coverage):
        return
    usual = USUAL_PASSES[config.effort]
    measuring = {"subject": subject_of(config), "settings": settings.measures}
    generating = measuring | {
        "settings": settings.generation,
        "usual_passes": usual,
        "seed": config.seed,
    }

    def measure(sizes: Sizes) -> float:
        images = sizes.images
        return images["test"] + min(PROFILE_IMAGES, images.get("train", images["test"]))

    def search(sizes: Sizes) -> float:
        return settings.budget(usual, sizes.shape) + settings.mutants

    yield Job(layout.LAYERS, {}, "measure_coverage", measuring, work=measure)
    for table in (layout.MUTANTS, layout.CONTROL_MUTANTS):
        yield Job(table, {}, "generate_mutants", generating, work=search)
    yield Job(
        layout.COVERAGE, {}, "enlarge_test_set", measuring, work=lambda _: 2 * settings.mutants
    )
