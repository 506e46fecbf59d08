"""The cycle, and the library that the shells call. Start at `facade`."""
