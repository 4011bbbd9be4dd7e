"""Seeded exercises that can be worked by hand, and their key."""
