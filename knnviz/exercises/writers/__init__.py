"""One writer per output format of a `Worksheet`."""
