"""Helpers that the bundled plugins share with the core. Only `envelopes` is promised to other plugins."""
