"""Plots and pictures, each drawn once for the report, the window, PDF and SVG. Only these import matplotlib."""
