"""Describing data files."""
