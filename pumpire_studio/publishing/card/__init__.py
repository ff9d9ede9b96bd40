"""The dataset card: a release's README.md, written from its own data."""
