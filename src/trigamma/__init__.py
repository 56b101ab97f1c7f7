"""Robustness tests of image classifiers to T/SAIAS 001—2024."""
