"""The state of an unfinished training, kept so that a killed job loses only its last minutes."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor


@dataclass
class Checkpoint:
    """A file that is resumed only by a training with the same `fingerprint`."""

    path: Path
    fingerprint: str
    seconds: float = 120
    """Between saves."""
    _saved: float = field(default_factory=time.monotonic, init=False)

    @property
    def due(self) -> bool:
        """Whether it is time to save."""
        return time.monotonic() - self._saved >= self.seconds

    def save(self, tensors: list[Tensor], device: torch.device, **position: Any) -> None:
        """Store the tensors and torch's generators. The file appears whole or not at all."""
        generators = [torch.get_rng_state()]
        if device.type == "cuda":
            generators.append(torch.cuda.get_rng_state(device))
        named = {
            str(i): t.detach().to("cpu", copy=True).contiguous() for i, t in enumerate(tensors)
        }
        named |= {f"generator {i}": state for i, state in enumerate(generators)}
        metadata = {"fingerprint": self.fingerprint, "position": json.dumps(position)}
        save_file(named, self._partial, metadata | {"device": device.type})
        self._partial.replace(self.path)
        self._saved = time.monotonic()

    @torch.no_grad()
    def restore(self, tensors: list[Tensor], device: torch.device) -> dict[str, Any] | None:
        """Fill the tensors and give the position, unless the file is absent, damaged or stale."""
        try:
            file = safe_open(self.path, "pt")
        except (OSError, SafetensorError):
            return None
        with file:
            found = file.metadata() or {}
            if (found.get("fingerprint"), found.get("device")) != (self.fingerprint, device.type):
                return None
            for i, tensor in enumerate(tensors):
                tensor.copy_(file.get_tensor(str(i)))
            torch.set_rng_state(file.get_tensor("generator 0").clone())
            if device.type == "cuda":
                torch.cuda.set_rng_state(file.get_tensor("generator 1").clone(), device)
        return json.loads(found["position"])

    def discard(self) -> None:
        """Remove the file, once the finished weights are stored."""
        for path in (self.path, self._partial):
            path.unlink(missing_ok=True)

    @property
    def _partial(self) -> Path:
        return self.path.with_name(f"{self.path.name}.partial")
