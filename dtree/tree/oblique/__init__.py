"""Splits on a weighted sum of all features."""
