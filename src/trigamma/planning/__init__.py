"""Which jobs a config needs, and which stored results still hold."""
