"""From rough poses to landmarks. Importing its parts loads numba."""
