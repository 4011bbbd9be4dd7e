"""Lecture decks."""
