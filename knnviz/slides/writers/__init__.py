"""One writer for each deck format."""
