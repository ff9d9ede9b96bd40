"""The scene and the camera's path, from the colour images alone."""
