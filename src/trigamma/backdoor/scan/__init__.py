"""Finding a backdoor from the delivered weights and a few clean images. See docs/scan.md."""
