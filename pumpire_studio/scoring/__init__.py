"""Predictions, model runners, the leaderboard and its reports."""
