"""The example through `trigamma run`, beside a plain script of the same methods on other libraries.

Both are whole processes with every core, start-up included. They run the example's attacks and
triggers that those libraries have, and its label flips by retraining, with the same controls.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks import example, harness, peers, workflow
from benchmarks.plain_script import RATES, SEEDS
from trigamma import bundled
from trigamma.adversarial.suite import DEFAULT_SUITE


def sections(attacks):
    flips = {"method": "label_flip", "strategy": "random", "rate": RATES, "modes": ["retrain"]}
    triggers = {name: {"method": name} for name in ("badnets", "blended")}
    return workflow.ATTACKS_ONLY | {
        "adversarial": {"samples": SEEDS, "curve": False, "attacks": attacks},
        "poisoning": {"attacks": {"flip": flips}},
        "backdoor": {"probe": False, "scan": False, "implant": triggers},
    }


def main():
    harness.begin(harness.options(__doc__).parse_args().threads)
    attacks = {name: each for name, each in DEFAULT_SUITE.items() if each["method"] in peers.PEERS}
    config = {key: example.config()[key] for key in ("model", "data", "training")}
    with tempfile.TemporaryDirectory() as scratch:
        cores = str(harness.CORES)
        command = workflow.command(Path(scratch), config | sections(attacks), "--cores", cores)
        ours = workflow.wall_time(command, Path(scratch))
    script = [sys.executable, "-m", "benchmarks.plain_script", *attacks]
    peer = workflow.wall_time(script, bundled.ROOT)
    harness.show([{"Script, s": peer, "trigamma, s": ours, "Speed-up": peer / ours}])


if __name__ == "__main__":
    main()
