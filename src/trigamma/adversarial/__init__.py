"""Clause 5.3: adversarial attacks."""
