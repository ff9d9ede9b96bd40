"""The models that can be run by name."""
