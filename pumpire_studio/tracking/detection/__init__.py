"""Finding and measuring a sticker in one frame."""
