"""How much data is read. Each limit is checked against a header, before anything is unpacked."""

from trigamma.errors import InputError

# Pillow refuses images a little larger than this by itself.
IMAGE_PIXELS = 175_000_000
IMAGES = 20_000_000
CLASSES = 100_000
# ImageNet-1k's training set takes 180 GiB at 224 × 224.
UNPACKED_BYTES = 512 * 2**30
IN_MEMORY_BYTES = 8 * 2**30


def enforce(amount: int, limit: int, what: str, mend: str) -> None:
    """Refuse an amount over its limit."""
    if amount > limit:
        raise InputError(f"{amount:,} {what} is over the limit of {limit:,}; {mend}")
