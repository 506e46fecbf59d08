"""Tokens, term counts and TF·IDF weights. No I/O."""
