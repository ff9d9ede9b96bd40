"""Edits, each from one annotation to the next, and their undo."""
