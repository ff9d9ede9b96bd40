"""Deciding which detection is which sticker, through a whole take."""
