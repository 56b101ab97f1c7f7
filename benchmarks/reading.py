"""Reading class folders beside torchvision's ImageFolder in a DataLoader with workers.

The peer only decodes. trigamma also hashes each image and writes it to disk. Each run is a new
process, timed after its imports, on files that are in the page cache.
"""

import hashlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

CLASSES = 10
DISTINCT = 64
PHOTO = (375, 500)
# Images, their format, and the resize and crop.
CASES = {
    "32 × 32 PNG": (50_000, "png", None, None),
    "500 × 375 JPEG to 224": (5_000, "jpeg", 256, (224, 224)),
}
BATCHES = (32, 256)
FIGURES = "{seconds:.2f} s ({cpu:.2f} s of CPU), {MiB:.0f} MiB"


def clocks():
    """Wall time, and the CPU time of this process and its finished workers."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def run_trigamma(folder, case, workers, _batch):
    from trigamma.config.data import DataSource
    from trigamma.data.read import read_dataset
    from trigamma.data.spec import InputSpec

    _, _, resize, size = CASES[case]
    spec = InputSpec(channels=3, size=size, resize=resize)
    source = DataSource.model_validate(folder)
    target = Path(folder).with_suffix(".npy")
    target.unlink(missing_ok=True)
    began = clocks()
    digests = read_dataset(source, spec, target, workers=workers).digests
    return clocks() - began, len(digests), digests[-1]


def run_image_folder(folder, case, workers, batch):
    from torch.utils.data import DataLoader
    from torchvision import datasets, transforms

    _, _, resize, size = CASES[case]
    steps = [transforms.Resize(resize), transforms.CenterCrop(size)] if size else []
    transform = transforms.Compose([*steps, transforms.PILToTensor()])
    began, count = clocks(), 0
    for images, _ in DataLoader(
        datasets.ImageFolder(folder, transform), batch, num_workers=workers
    ):
        count += len(images)
    seconds = clocks() - began
    return seconds, count, hashlib.sha256(images[-1].permute(1, 2, 0).numpy().tobytes()).hexdigest()


def report_run(reader, *arguments):
    """Print one run's figures. Memory is the peak of its largest process."""
    (seconds, cpu), *read = {"ours": run_trigamma, "peer": run_image_folder}[reader](*arguments)
    # A process's own ru_maxrss starts from that of the process which launched it.
    own = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    peak = max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
    print(json.dumps({"seconds": seconds, "cpu": cpu, "MiB": peak / 1024, "read": read}))


def fastest(reader, folder, case, workers, batches, repeats):
    def run(batch):
        arguments = (reader, str(folder), case, workers, batch)
        script = f"from benchmarks.reading import report_run; report_run(*{arguments!r})"
        return json.loads(subprocess.check_output([sys.executable, "-c", script]))

    return min((run(b) for b in batches for _ in range(repeats)), key=lambda run: run["seconds"])


def encoded_images(reference, kind):
    """CIFAR-10 images, or mosaics of photographs, so that the files compress as real ones do."""
    name = "cifar10_test" if kind == "png" else "imagenet_photos"
    images = np.load(reference / "data" / f"{name}.npz")["x"][:DISTINCT]
    for i, image in enumerate(images):
        if kind == "jpeg":
            tiles = np.roll(images, i, axis=0)
            image = np.vstack([np.hstack(tiles[:3]), np.hstack(tiles[3:6])])[: PHOTO[0], : PHOTO[1]]
        Image.fromarray(image).save(buffer := BytesIO(), kind, quality=90)
        yield buffer.getvalue()


def write_folders(folder, contents, kind, count):
    for label in range(CLASSES):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
    for i in range(count):
        (folder / str(i % CLASSES) / f"{i:06}.{kind}").write_bytes(contents[i % len(contents)])


def compare(case, count, options):
    kind = CASES[case][1]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "images"
        write_folders(folder, list(encoded_images(options.reference, kind)), kind, count)
        ours = fastest("ours", folder, case, options.threads, [None], options.repeats)
        peer = fastest("peer", folder, case, options.threads, BATCHES, options.repeats)
        stored = folder.with_suffix(".npy").stat().st_size / 2**20
    if ours["read"] != peer["read"]:
        raise SystemExit(f"{case}: the readers disagree on the count or the last image's pixels")
    return {
        "Case": f"{count:,} × {case}",
        "Pixels": f"{stored:.0f} MiB",
        "ImageFolder": FIGURES.format(**peer),
        "trigamma": FIGURES.format(**ours),
        "Speed-up": peer["seconds"] / ours["seconds"],
    }


def main():
    # The measured processes import this file, and trigamma's must not load torch.
    from benchmarks import harness

    parser = harness.options(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="share of the images to read")
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    harness.begin(options.threads)
    # A tenth of each case shows how memory grows with the number of images.
    sizes = [
        (case, round(CASES[case][0] * options.scale / part)) for case in CASES for part in (10, 1)
    ]
    harness.show([compare(case, count, options) for case, count in sizes])


if __name__ == "__main__":
    main()
