"""The tables and figures behind each test's scores, which go beyond Annex B."""
