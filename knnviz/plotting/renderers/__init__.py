"""Renderers, which draw the layers of a scene into one matplotlib Axes."""
