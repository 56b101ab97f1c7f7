"""Clause 5.4: poisoning attacks."""
