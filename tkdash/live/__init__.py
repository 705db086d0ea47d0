"""Feeds, and the runner that scores them."""
