"""What the report says of each test.

Each module gives `compose` the same functions: `headline`, `weaknesses`, `annex`, `statistics`,
`conclusion` and `evidence`.
"""
