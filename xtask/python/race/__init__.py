"""Races of the release build against Python, each timed side by side in one run."""
