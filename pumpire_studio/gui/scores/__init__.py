"""The leaderboards' page."""
