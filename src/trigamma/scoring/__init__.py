"""γ1–γ3, as pure functions of per-sample tables."""
