"""A model's predictions on disk."""
