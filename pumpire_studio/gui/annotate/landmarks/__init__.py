"""The reconstruction in the window: landmarks over the frame, the scene from above, and measuring."""
