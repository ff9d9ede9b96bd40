"""Scenes and workspaces on disk, and the choice of their frames."""
