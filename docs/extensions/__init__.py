"""The Sphinx extensions of this manual."""
