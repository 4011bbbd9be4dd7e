"""Metrics, neighbor search, voting and the fitted k-nearest-neighbors model."""
