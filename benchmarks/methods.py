"""Every attack, through `trigamma.attack` and through the workflow, beside its fastest peer.

Both sides have trigamma's default budget and most steps. An image counts as fooled only if, once
saved, it is misclassified and within the budget. Both do the same work around the attack: a call
finds the correct images and judges the results; a job loads the model, judges and writes PNGs.
Neither side's process start-up is counted here: `rules` and `whole` measure that.
"""

import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import trigamma
from benchmarks import harness, peers, reference, workflow
from benchmarks.subjects import SUBJECTS
from trigamma import layout
from trigamma.adversarial.attack import Attack, LearnedAttack, QueryAttack
from trigamma.config.model import ModelSource
from trigamma.data import png
from trigamma.models.load import load_classifier
from trigamma.tables import Table

REPEATED_BELOW = 1.5
"""Seconds. A shorter run only warms up, and the better of two more counts."""


def best_of(work):
    seconds, result = harness.timed(work)
    return harness.timed(work, 2) if seconds < REPEATED_BELOW else (seconds, result)


def attack_of(method):
    return Attack.named(method)(method=method)


def share_of(method, count):
    """Attacks that make thousands of passes an image, on either side, get a quarter of them."""
    hungry = isinstance(attack_of(method), QueryAttack) or method in peers.RIVALS
    return -(-count // 4) if hungry else count


def job_of(output, method):
    """Its seconds, with any training of a generator, and the images that it fooled."""
    pairs, log = (output / p.format(name=method) for p in (layout.PAIRS, layout.GENERATOR_LOG))
    seconds = sum(workflow.processor_seconds(table) for table in (pairs, log) if table.exists())
    return {
        "Job, s": seconds,
        "Job fooled": int((~Table.read(pairs, ["resisted"])["resisted"]).sum()),
    }


class Bench:
    """One model, ready to be attacked by either side."""

    def __init__(self, name, folder, scratch):
        self.name, self.subject, self.scratch = name, SUBJECTS[name], scratch
        self.section, data = self.subject.prepare(folder, scratch)
        self.loading, self.model = harness.timed(self._load, 2)
        self.seeds = reference.correct(self.model, data[: 2 * self.subject.counts["many"]])
        self.plain = harness.Plain(self.model, self.model.score(data.pixels[:1]).shape[1])

    def _load(self):
        return load_classifier(ModelSource.model_validate(self.section), torch.device("cpu"))

    def runs(self, method, size):
        """A generator's training costs the same for any number of seeds, so it is timed once."""
        attack = attack_of(method)
        again = isinstance(attack, LearnedAttack) and size == "few"
        return not (again or attack.obstacle(self.model, self.seeds.shape))

    def through_workflow(self, methods, count, threads):
        """The seeds in the order of the run, and each method's seconds and images fooled."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        np.savez(folder / "test.npz", x=self.seeds.pixels[:count], y=self.seeds.labels[:count])
        attacks = {m: {"method": m, "samples": share_of(m, count)} for m in methods}
        config = {"model": self.section, "data": {"test": "test.npz"}, "threads": threads}
        config["adversarial"] = {"samples": "all", "curve": False, "attacks": attacks}
        config |= workflow.ATTACKS_ONLY
        workflow.wall_time(workflow.command(folder, config, "--cores", str(threads)), folder)
        jobs = {method: job_of(folder / "out", method) for method in methods}
        return self.seeds[Table.read(folder / "out" / layout.SEEDS)["sample_id"]], jobs

    def through_api(self, method, seeds):
        """Seconds, and images fooled."""
        mean, std = (values.flatten().tolist() for values in (self.model.mean, self.model.std))
        given = self.model.network, *harness.as_floats(seeds), method
        seconds, result = best_of(lambda: trigamma.attack(*given, mean=mean, std=std))
        return seconds, int((~result.robust).sum())

    def through_peer(self, peer, method, seeds):
        """The seconds of a call and of a job, and images fooled."""
        attack = attack_of(method)

        def work():
            images = peers.run(peer, attack, self.plain, seeds, self.subject.batch)
            return images, peers.fooled(attack, self.model, seeds, images)

        seconds, (images, fooled) = best_of(work)
        finding = best_of(lambda: self.model.predict(seeds.pixels))[0]
        writing = best_of(lambda: png.to_column(images))[0]
        return finding + seconds, self.loading + seconds + writing, fooled

    def fastest(self, method, classes):
        """The name of the peer that is quickest on few images, and the peer."""
        known, seconds = peers.suited(method, classes), {}
        seeds = self.seeds[: share_of(method, self.subject.counts["few"])]
        for name, peer in known.items() if len(known) > 1 else ():
            # Foolbox's HopSkipJump gives up on a batch if it finds no start for one image.
            with suppress(ValueError):
                seconds[name] = self.through_peer(peer, method, seeds)[0]
        name = min(seconds or known, key=lambda name: seconds.get(name, 0))
        return name, known[name]


def compare(bench, method, seeds, job, rival):
    row = {"Model": bench.name, "Method": method, "Images": len(seeds), **job}
    if not isinstance(attack_of(method), LearnedAttack):
        row["Call, s"], row["Call fooled"] = bench.through_api(method, seeds)
    if rival:
        call, whole, fooled = bench.through_peer(rival[1], method, seeds)
        row |= {"Peer": rival[0], "Its call, s": call, "It fooled": fooled}
        row |= {"API ×": call / row["Call, s"], "Workflow ×": whole / job["Job, s"]}
    return row


def summarise(rows):
    table = pd.DataFrame(rows).dropna(subset="Peer")
    for interface in ("API ×", "Workflow ×"):
        cells = table.pivot(index="Method", columns=["Model", "Size"], values=interface)
        print(cells.reindex(table["Method"].unique()).to_markdown(floatfmt=".1f"))
        alike = table.loc[table["Method"].isin(peers.PEERS), interface]
        print(
            f"\n{interface}: geometric mean {harness.geometric_mean(alike):.2f}, and below 1 in "
            f"{(alike < 1).sum()} of {len(alike)} cases, at worst {alike.min():.2f}\n"
        )
    fooled = ["Call fooled", "Job fooled", "It fooled"]
    print(table.groupby("Method", sort=False)[["Images", *fooled]].sum().to_markdown())


def main():
    parser = harness.options(__doc__)
    parser.add_argument("--models", nargs="+", choices=SUBJECTS, default=list(SUBJECTS))
    parser.add_argument("--methods", nargs="+", choices=Attack.names(), default=Attack.names())
    parser.add_argument("--sizes", nargs="+", choices=["few", "many"], default=["few", "many"])
    parser.add_argument("--csv", type=Path, help="where to write every row")
    options = parser.parse_args()
    harness.begin(options.threads)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        bench_of = cache(lambda name: Bench(name, options.reference, Path(scratch)))
        fastest = cache(lambda name, *race: bench_of(name).fastest(*race))
        for bench, size in ((bench_of(m), size) for m in options.models for size in options.sizes):
            count, first = bench.subject.counts[size], len(rows)
            methods = [method for method in options.methods if bench.runs(method, size)]
            seeds, jobs = bench.through_workflow(methods, count, options.threads)
            for method in methods:
                race = method, bench.plain.classes
                rival = fastest(bench.subject.raced_on, *race) if peers.suited(*race) else None
                part = seeds[: share_of(method, count)]
                rows.append(compare(bench, method, part, jobs[method], rival) | {"Size": size})
            harness.show(rows[first:])
            if options.csv:
                pd.DataFrame(rows).to_csv(options.csv, index=False)
    summarise(rows)


if __name__ == "__main__":
    main()
