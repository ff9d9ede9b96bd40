"""Recordings and folders that people already have, as scenes."""
