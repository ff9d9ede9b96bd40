"""Bringing two copies of a scene together, without losing what either holds."""
