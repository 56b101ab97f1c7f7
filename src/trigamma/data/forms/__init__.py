"""One module for each `format` of a data set. Each gives a `Listing`."""
