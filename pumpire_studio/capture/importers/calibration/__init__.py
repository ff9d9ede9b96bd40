"""Lenses, the pose between them and the depth unit, from the files that people keep them in."""
