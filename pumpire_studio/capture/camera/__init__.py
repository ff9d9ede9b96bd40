"""Finding, previewing and recording a live camera."""
