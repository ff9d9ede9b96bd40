"""The open scene's page."""
