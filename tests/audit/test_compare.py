"""`compare` pairs images by their pixels, and only under the same settings."""

import json
import shutil

import numpy as np
import pytest
from scipy.stats import binomtest

from tests.evaluated import SECTIONS
from trigamma.audit.compare import Comparison
from trigamma.audit.paired import pair
from trigamma.errors import InputError


@pytest.fixture(scope="module")
def other(new_workspace):
    """A worse model, on part of the same images in another order, with one larger budget."""
    user = new_workspace()
    test = np.load(user.folder / "test.npz")
    np.savez(user.folder / "part.npz", x=test["x"][:19:-1], y=test["y"][:19:-1])
    attacks = SECTIONS["adversarial"]["attacks"] | {"noise": {"method": "gaussian", "epsilon": 1}}
    user.run(
        model=SECTIONS["model"] | {"weights": "weights.safetensors", "mean": 0.4, "name": "v2"},
        data={"test": "part.npz"},
        adversarial={"samples": "all", "attacks": attacks, "curve": False},
    )
    return user


def test_differences_are_those_of_a_join_on_the_digests(evaluated, other, tmp_path):
    done = evaluated.trigamma("compare", "out", other.output, "--to", tmp_path / "both.json")
    figures = json.loads((tmp_path / "both.json").read_text())["figures"]
    first, second = (user.table("adversarial/pgd.parquet") for user in (evaluated, other))
    joined = first.merge(second, on="sample_digest")
    assert 0 < len(joined) < len(first)
    assert (joined.sample_id_x != joined.sample_id_y).all()
    base, found = figures["adversarial.attacks.pgd.resistance"]
    difference = joined.resisted_y.mean() - joined.resisted_x.mean()
    assert found["paired"]["shared"] == len(joined)
    assert found["paired"]["difference"] == pytest.approx(difference)
    assert [base["value"], found["value"]] == [first.resisted.mean(), second.resisted.mean()]
    assert f"{difference:+.3f} [" in done.stdout
    assert figures["model.clean_accuracy"][1]["paired"]["shared"] == 100
    for key in ("attacks.noise.resistance", "gamma1", "worst_case"):
        assert figures[f"adversarial.{key}"][1]["paired"] is None
        assert figures[f"adversarial.{key}"][1]["reason"] == "other settings"
    assert figures["poisoning.gamma2"][1]["status"] == "not_tested"


def test_each_paired_figure_is_the_mean_of_its_images(evaluated):
    comparison = Comparison.of([evaluated.output] * 2)
    paired = {key: f for key, f in comparison.models[0].items() if f.outcomes}
    assert {key.partition(".")[0] for key in paired} >= {"adversarial", "poisoning", "backdoor"}
    for key, figure in paired.items():
        assert np.mean(list(figure.outcomes.values())) == pytest.approx(figure.value), key
    assert comparison.difference("adversarial.gamma1", 1).difference == 0
    assert all(list(grid.slots()) for grid in comparison.grids())


def test_an_edited_folder_is_refused(evaluated, tmp_path):
    copy = shutil.copytree(evaluated.output, tmp_path / "copy")
    (copy / "summary.json").write_text(json.dumps(evaluated.summary()))
    with pytest.raises(InputError, match=r"summary\.json is missing or has changed"):
        Comparison.of([evaluated.output, copy])


@pytest.mark.parametrize(
    ("count", "gained", "lost"), [(30, 0.02, 0), (50, 0.2, 0.1), (400, 0, 0.05)]
)
def test_the_interval_covers_the_true_difference(count, gained, lost):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(500):
        change = rng.choice([1, -1, 0], count, p=[gained, lost, 1 - gained - lost])
        low, high = pair(
            dict(enumerate(1.0 * (change < 0))), dict(enumerate(1.0 * (change > 0)))
        ).interval
        covered += low <= gained - lost <= high
    assert binomtest(covered, 500, 0.95, alternative="less").pvalue > 0.01
    assert high - low < 6 * np.sqrt((gained + lost + 1 / count) / count)
