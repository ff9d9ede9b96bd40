"""Finding the stickers in every frame."""
