"""What may be wrong with a scene. No check changes a value."""
