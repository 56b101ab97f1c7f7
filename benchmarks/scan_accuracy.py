"""The scan's verdicts on models that took no part in its calibration."""

from benchmarks import harness
from benchmarks.population import scanning
from benchmarks.population.members import members


def main() -> None:
    parser = scanning.options(__doc__)
    parser.add_argument("--groups", nargs="+", default=["held-out", "dynamic"])
    arguments = parser.parse_args()
    harness.begin(arguments.threads)
    for group in arguments.groups:
        results = []
        for member in members(group, arguments.reference, arguments.cache):
            found, facts = scanning.scan(member), member.facts
            results.append((facts, scanning.suspect(found)))
            if results[-1][1] != facts["target"]:
                print(f"Wrong: class {found[0].target} at {found[0].suspicion:.2f} in {facts}")
        print(f"\n{group}")
        for fact in ("kind", "task", "network"):
            harness.show(scanning.tally(results, fact))


if __name__ == "__main__":
    main()
