"""The interactive explorer: its state, widgets, event handlers and renderer."""
