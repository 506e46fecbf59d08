"""Saved items in other programs' file formats. No I/O."""
