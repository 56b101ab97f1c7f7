"""What the report says of each test.

The three tests give `compose` the same functions: `headline`, `weaknesses`, `cautions`, `annex`,
`statistics`, `conclusion` and `evidence`. Coverage and hardening give only the first and the last.
"""
