"""Fit the weights and threshold in `trigamma.backdoor.scan.verdict` to the calibration group."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import harness
from benchmarks.population import scanning
from benchmarks.population.members import members

KINDS = {"patch": ("patch",), "pattern": ("blended", "additive")}
FOLDS = 13
FALSE_ALARMS = 0.06


def fit(models: list[dict]) -> dict[str, dict[str, float]]:
    """For each form, a logistic regression of "this class is the target" on its evidence."""
    weights = {}
    for form, kinds in KINDS.items():
        rows = [
            (list(facts.values()), target == model["target"])
            for model in models
            for target, facts in model["evidence"]
            if target != model["target"] or model["kind"] in kinds
        ]
        values, is_target = map(np.array, zip(*rows, strict=True))
        fitted = LogisticRegression(C=1).fit(values / values.std(0), is_target)
        names = ["constant", *models[0]["evidence"][0][1]]
        found = np.r_[fitted.intercept_, fitted.coef_[0] / values.std(0)]
        weights[form] = dict(zip(names, found.round(2).tolist(), strict=True))
    return weights


def most_suspicious(model: dict, weights: dict[str, dict[str, float]]) -> tuple[float, int]:
    """The highest suspicion under these weights, and its class."""
    return max(
        (float(np.dot(list(terms.values()), [1, *facts.values()])), target)
        for terms in weights.values()
        for target, facts in model["evidence"]
    )


def main() -> None:
    arguments = scanning.options(__doc__).parse_args()
    harness.begin(arguments.threads)
    models = []
    for member in members("calibration", arguments.reference, arguments.cache):
        evidence = {trigger.target: trigger.evidence for trigger in scanning.scan(member)}
        models.append(member.facts | {"evidence": list(evidence.items())})
    report(models)


def report(models: list[dict]) -> None:
    """The threshold comes from scores that each model got from weights fitted without it."""
    folds = np.random.default_rng(0).permutation(len(models)) % FOLDS
    weights = [fit([m for m, f in zip(models, folds, strict=True) if f != k]) for k in range(FOLDS)]
    scored = [(m, *most_suspicious(m, weights[f])) for m, f in zip(models, folds, strict=True)]
    clean = sorted((score for m, score, _ in scored if m["target"] is None), reverse=True)
    allowed = int(FALSE_ALARMS * len(clean))
    threshold = round((clean[allowed - 1] + clean[allowed]) / 2, 2)
    print(f"WEIGHTS = {fit(models)}\nTHRESHOLD = {threshold}\n\nCross-validated:")
    verdicts = [(m, target if score > threshold else None) for m, score, target in scored]
    for fact in ("kind", "task"):
        harness.show(scanning.tally(verdicts, fact))


if __name__ == "__main__":
    main()
