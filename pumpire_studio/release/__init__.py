"""A release's format and its reader."""
