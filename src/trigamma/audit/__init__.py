"""Checking a stored output folder, and setting several side by side."""
