"""The panel beside the frame."""
