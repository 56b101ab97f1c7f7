"""Checks that stop a run before its long jobs, each with the cause and the mend."""
