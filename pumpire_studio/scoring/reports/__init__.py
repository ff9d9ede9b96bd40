"""A scoreboard as tables, plots and pages."""
