"""Conversion of arrays and data frames to validated features, class codes and names."""
