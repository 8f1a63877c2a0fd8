"""Separate the ink in a grayscale image from its background."""
