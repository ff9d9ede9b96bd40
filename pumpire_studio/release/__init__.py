"""Writing, reading and verifying a release, and reopening one as scenes."""
