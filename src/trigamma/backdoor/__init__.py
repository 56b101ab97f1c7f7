"""Clause 5.5: backdoor attacks."""
