"""Helpers that plugins may import. Provisional: unlike `filterd.api`, they may change."""
