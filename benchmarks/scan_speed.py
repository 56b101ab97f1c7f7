"""The scan beside Neural Cleanse, on the same held-out models and images."""

import time

from benchmarks import harness, neural_cleanse
from benchmarks.population import scanning
from benchmarks.population.members import member
from trigamma.backdoor.scan.inversion import recover_triggers
from trigamma.randomness import stream

IMAGES = 256


def main() -> None:
    parser = scanning.options(__doc__)
    parser.add_argument("--models", type=int, nargs="+", required=True, help="held-out numbers")
    arguments = parser.parse_args()
    harness.begin(arguments.threads)
    rows = []
    for number in arguments.models:
        subject = member("held-out", number, arguments.reference, arguments.cache)
        data, facts, plain = subject.test[:IMAGES], subject.facts, harness.Plain(subject.model)
        counted = []
        # Processor time, since the baseline runs for too long to have a machine to itself.
        began = time.process_time()
        found = recover_triggers(subject.model, data.pixels, stream(0, "scan"), counted.append)
        between = time.process_time()
        named = neural_cleanse.suspect(plain, harness.as_floats(data)[0], facts["classes"])
        ended = time.process_time()
        row = {key: facts[key] for key in ("task", "network", "kind", "target")}
        row |= {"scan": scanning.suspect(found), "Neural Cleanse": named}
        row |= {"scan, s": between - began, "NC, s": ended - between}
        rows.append(row | {"scan, passes": sum(counted), "NC, passes": plain.passes})
        print(rows[-1], flush=True)
    harness.show(rows)
    speed_up = harness.geometric_mean(row["NC, s"] / row["scan, s"] for row in rows)
    print(f"Speed-up, geometric mean: {speed_up:.0f}")
    for method in ("scan", "Neural Cleanse"):
        print(f"{method}: {sum(row[method] == row['target'] for row in rows)} of {len(rows)} right")


if __name__ == "__main__":
    main()
