"""Folders of colour and depth images."""
