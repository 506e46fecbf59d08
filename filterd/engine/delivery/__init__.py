"""Picks out: from the store to a sink's plugin."""
