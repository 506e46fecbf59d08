"""Replaying labelled streams, and measuring the result."""
