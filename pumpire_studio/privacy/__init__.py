"""Finding faces, and masking them and whatever else a release must not show."""
