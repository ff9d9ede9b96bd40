"""Figures and people's words, as they are printed."""
