"""Propagators, sticker centring and camera motion."""
