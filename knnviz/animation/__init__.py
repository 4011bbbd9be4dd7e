"""Frame sequences, their renderer, and the animation over k."""
