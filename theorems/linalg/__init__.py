"""Exact and certified linear algebra. Nothing here knows about temporal differences."""
