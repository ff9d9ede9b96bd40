"""The simulated camera and its world."""
