"""The Snakefile, profiles and example: inside an installed wheel, or at the root of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE / "files" if (_PACKAGE / "files").is_dir() else _PACKAGE.parents[1]
SNAKEFILE = ROOT / "Snakefile"
PROFILES = ROOT / "profiles"
EXAMPLE = ROOT / "config" / "config.yaml"
