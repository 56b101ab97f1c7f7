"""Time and memory at 1× and 10× the data, through the workflow, and the cost of planning."""

import gzip
import json
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from benchmarks import example, harness, reference, workflow
from trigamma.tables import read_record

FASHION = Path("/usr/share/datasets/fashion-mnist")
STAGES = {"read": "data/test", "predict": "model/predictions", "attack": "adversarial/a"}


def fashion():
    """All 70,000 images, from Debian's dataset-fashion-mnist."""

    def read(kind, offset):
        files = (FASHION / f"{split}-{kind}-ubyte.gz" for split in ("t10k", "train"))
        return np.concatenate(
            [np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=offset) for f in files]
        )

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)


def start(folder, config, *options):
    command = workflow.command(folder, workflow.ATTACKS_ONLY | config, "--cores", "1", *options)
    return psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def measure(folder, name, model, x, y):
    """Each stage's seconds, and the attack job's peak memory, mapped files included."""
    np.savez(folder / "test.npz", x=x, y=y)
    attack = {"samples": "all", "curve": False, "attacks": {"a": {"method": "fgsm"}}}
    config = {"model": model, "data": {"test": "test.npz"}, "adversarial": attack}
    run, peak = start(folder, config), 0
    while run.poll() is None:
        with suppress(psutil.Error, OSError):
            for job in run.children(recursive=True):
                if Path(f"/proc/{job.pid}/fd/1").readlink().name == "a.log":
                    peak = max(peak, job.memory_info().rss)
        time.sleep(0.1)
    assert run.returncode == 0
    seconds = {k: read_record(folder / f"out/{v}.parquet")["seconds"] for k, v in STAGES.items()}
    summary = json.loads((folder / "out/summary.json").read_bytes())
    return {
        "Data": name,
        "Images": len(y),
        "Seeds": summary["adversarial"]["seeds"],
        **{f"{stage}, s": value for stage, value in seconds.items()},
        "Attack's peak, MB": round(peak / 2**20),
    }


def planning(folder, model, x, y):
    """A dry run of 1,000 jobs over 50,000 files that an earlier run has seen."""
    for index, (image, label) in enumerate(zip(x[:50_000], y, strict=False)):
        (folder / f"files/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"files/{label}/{index}.png", compress_level=0)
    attacks = {f"a{n}": {"method": "pgd", "steps": n + 1} for n in range(1000)}
    config = {"model": model, "data": {"test": "files"}}
    config["adversarial"] = {"attacks": attacks, "curve": False}
    assert start(folder, config, "--until", "preflight").wait() in (0, 1)
    before = psutil.Process().cpu_times()
    assert start(folder, config, "--dry-run").wait() == 0
    after = psutil.Process().cpu_times()
    return sum(after[2:4]) - sum(before[2:4])


def main():
    parser = harness.options(__doc__)
    parser.add_argument("--photos", type=int, default=64, help="at 1×")
    options = parser.parse_args()
    harness.begin(options.threads)
    (x, y), photos = fashion(), reference.load_data(options.reference, "imagenet_photos")
    resnet = {"architecture": "timm:resnet18.a1_in1k"}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small = example.trained_into(folder)
        rows = [measure(folder, "Fashion-MNIST", small, x[:n], y[:n]) for n in (7000, 70_000)]
        for count in (options.photos, 10 * options.photos):
            part = photos[np.arange(count) % len(photos)]
            rows.append(measure(folder, "Photos, ResNet-18", resnet, part.pixels, part.labels))
        harness.show(rows)
        print(f"Planning: {planning(folder, small, x, y):.1f} processor seconds")


if __name__ == "__main__":
    main()
