"""One module for each rule of the workflow: load, compute, return a table."""
