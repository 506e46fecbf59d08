"""Running other people's plugins."""
