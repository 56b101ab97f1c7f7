"""Benchmarks beside peer libraries. Run one with `python -m benchmarks.NAME`."""
