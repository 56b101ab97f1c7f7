"""The hardware and software on which a job really ran, for table B.1."""

import platform
import re
import sys
from pathlib import Path

import psutil

from trigamma.digests import installed_version


def describe_machine() -> dict[str, str]:
    """This process's processor, memory, system and libraries, and its GPU if it used one."""
    cpuinfo = Path("/proc/cpuinfo")
    cpu = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    machine = {
        "cpu": cpu[1] if cpu else platform.processor() or platform.machine(),
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "python": platform.python_version(),
        **{name: str(installed_version(name)) for name in ("trigamma", "snakemake", "torch")},
    }
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        machine["gpu"] = torch.cuda.get_device_name()
    return machine
