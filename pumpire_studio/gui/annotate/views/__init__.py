"""The ways to look at a scene's frames."""
