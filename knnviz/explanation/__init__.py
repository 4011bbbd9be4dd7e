"""The explanation of one prediction, as text, a table, a figure or an animation."""
