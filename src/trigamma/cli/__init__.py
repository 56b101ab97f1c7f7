"""The `trigamma` command."""
