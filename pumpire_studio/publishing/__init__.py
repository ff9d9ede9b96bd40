"""Exporting, describing, verifying and reopening a release."""
