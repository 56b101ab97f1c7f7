"""The cost of measuring coverage beside plain inference, and guided search beside its controls."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
import yaml
from safetensors.numpy import load_file

from benchmarks import harness, reference
from trigamma import bundled, layout
from trigamma.config.model import ModelSource
from trigamma.coverage.breeding import Breeder
from trigamma.coverage.meter import Meter
from trigamma.coverage.mutation import Bound, Mutators
from trigamma.coverage.oracle import LabelOracle
from trigamma.coverage.probe import Probe
from trigamma.coverage.search import Ledger
from trigamma.coverage.settings import Measures
from trigamma.models.load import load_classifier
from trigamma.models.tensors import to_tensor
from trigamma.planning.config import load_config
from trigamma.planning.jobs import subject_of
from trigamma.results import Results
from trigamma.steps.stored import open_data

RESNET20 = "resnet20-12fca82f.th"


def cases(folder):
    pixels = reference.load_data(folder, "cifar10_test").pixels[:768]
    yield "ResNet-20", reference.load_model(folder, RESNET20), pixels, (32, 64, 128)
    model = load_classifier(ModelSource(architecture="timm:resnet18.a1_in1k"), torch.device("cpu"))
    yield "ResNet-18", model, reference.load_data(folder, "imagenet_photos").pixels[:48], (4, 8, 16)


def memory(name, model, pixels, _batches):
    """The process's peak only ever rises, so any growth with the images would show."""
    meter, row = Meter(Probe(model, pixels), Measures()), {"Peak memory, MiB": name}
    done = 0
    for times in (1, 1, 4):
        done += times * len(pixels)
        meter.add(np.broadcast_to(pixels[:1], (times * len(pixels), *pixels.shape[1:])))
        row[f"{done // len(pixels)} × the images"] = (
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        )
    return row


@torch.inference_mode()
def plain(model, pixels, size):
    for start in range(0, len(pixels), size):
        levels = to_tensor(pixels[start : start + size], model.device)
        model.network(model.normalise(levels).contiguous())


def spent(work):
    """Processor seconds, which other processes disturb less than they do the clock."""
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def speed(name, model, pixels, batches):
    setup, probe = spent(lambda: Probe(model, pixels))
    work = {size: partial(plain, model, pixels, size) for size in batches}
    work["principal"] = lambda: Meter(probe, Measures(), classical=False).add(pixels)
    work["all"] = lambda: Meter(probe, Measures()).add(pixels)
    # In turns, so that a busy moment does not fall on one side.
    turns = [{key: spent(run)[0] for key, run in work.items()} for _ in range(3)]
    seconds = {key: min(turn[key] for turn in turns) for key in work}
    eager = min(seconds[size] for size in batches)
    return {
        "Model": f"{name}, {len(pixels)} images",
        "Eager at its best batch, s": eager,
        "Principal-mode, × eager": seconds["principal"] / eager,
        "All four criteria, × eager": seconds["all"] / eager,
        "Parsing and copying, once, s": setup,
    }


def replay(config, results):
    """The guided mutants' chains of mutators on random seeds, which changes images as much."""
    weights = results.path(layout.MODEL_WEIGHTS) if config.model.train else None
    model, settings = subject_of(config).open(weights), config.coverage
    data = open_data(results.path(layout.DATA, split="test"))
    probe, bound = Probe(model, data.pixels), Bound(settings.linf, settings.ssim)
    mutators = Mutators(settings.mutators, probe.fast)
    breeder = Breeder(probe, data, mutators, bound, LabelOracle(model, data), 1, 0, "replay")
    ledger = Ledger(load_file(results.path(layout.COVERED))["principal"], breeder)
    right = np.flatnonzero(results.table(layout.PREDICTIONS)["prediction"] == data.labels)
    seeds = iter(np.random.default_rng(0).permutation(right))
    for lineage in results.table(layout.MUTANTS)["lineage"]:
        group = None
        while not group:
            parent = breeder.original(next(seeds))
            for name in lineage:
                for group in breeder.breed([parent], [name]):
                    parent = group.members[0]
        ledger.enter(group)
    kept = [row for row in breeder.trials if row["kept"]]
    return {"gain": sum(r["gain"] for r in kept), "failures": sum(r["failed"] for r in kept)}


def search(name, sections, folder, threads):
    """The workflow with the default `coverage` section, as a user would run it."""
    off = dict.fromkeys(("adversarial", "poisoning", "backdoor"), False)
    given = {key: sections[key] for key in ("model", "data", "training") if key in sections}
    file = folder / f"{name}.yaml"
    file.write_text(yaml.safe_dump(given | off | {"output": name, "threads": threads}))
    command = [sys.executable, "-m", "trigamma", "run", file, "--cores", str(threads)]
    subprocess.run(command, check=True, capture_output=True)
    results = Results(folder / name)
    found = json.loads(results.path(layout.SUMMARY).read_bytes())["coverage"]
    guided, control = found["guided"], found["unguided"]
    everything = {key: control[f"tried_{key}"] for key in ("gain", "failures")}
    arms = {
        "guided": guided,
        "control": control,
        "the same chains on random seeds": {"kept": guided["kept"]}
        | replay(load_config([file]), results),
        "control at equal passes": {"kept": control["tried"]} | everything,
    }
    print(
        f"{name}: convolutions {found['convolution']}. In {guided['passes']} passes the guided "
        f"search tried {guided['tried']} mutants, and {guided['tried_failures']} failed. Seeds "
        f"with a failure: {guided['tried_failing_seeds']}, and {control['tried_failing_seeds']} "
        "for the control."
    )
    return [
        {name: arm, **{key: row[key] for key in ("kept", "gain", "failures")}}
        | {"guided gain ÷ this": guided["gain"] / row["gain"]}
        for arm, row in arms.items()
    ]


def main():
    parser = harness.options(__doc__)
    parser.add_argument("--only", choices=("speed", "search"))
    options = parser.parse_args()
    harness.begin(options.threads)
    if options.only != "search":
        harness.show([memory(*case) for case in cases(options.reference)])
        harness.show([speed(*case) for case in cases(options.reference)])
    if options.only != "speed":
        example = load_config([bundled.EXAMPLE]).model_dump(mode="json")
        configs = {"example": example, "resnet20": reference.config_of(options.reference, RESNET20)}
        with tempfile.TemporaryDirectory() as folder:
            for name, sections in configs.items():
                harness.show(search(name, sections, Path(folder), options.threads))


if __name__ == "__main__":
    main()
