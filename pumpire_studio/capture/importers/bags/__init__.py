"""Recordings in one file, written by the RealSense SDK or by the ROS wrapper."""
