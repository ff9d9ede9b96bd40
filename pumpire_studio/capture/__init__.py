"""Frame sources: live cameras, recordings and folders."""
