"""Meshes, the predictions of a model on them, and the scenes that figures draw."""
