"""Frame sources (camera, recordings, folders, simulator) and the recorder."""
