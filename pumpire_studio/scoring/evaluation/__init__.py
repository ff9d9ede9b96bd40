"""From runs to figures, intervals and ranks."""
