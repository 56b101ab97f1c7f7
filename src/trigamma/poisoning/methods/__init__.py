"""One poisoning method a file. The file's name is the `method` that a config gives."""
