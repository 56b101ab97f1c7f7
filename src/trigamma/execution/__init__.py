"""Running jobs: the lock on an output folder, and the processes that do the work."""
