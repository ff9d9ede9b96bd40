"""Edits, undo, checks and approval: all that the window and the commands do to a scene."""
