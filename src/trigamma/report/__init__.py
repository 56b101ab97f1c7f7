"""Clause 5.6 and Annex B: the test report."""
