"""The camera's motion, and where things are in space."""
