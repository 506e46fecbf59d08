"""Other programs' files: saved items, references and lists of feeds. No I/O."""
