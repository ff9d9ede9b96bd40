"""Answering for faces, and drawing masks."""
