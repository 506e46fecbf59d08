"""A daily or weekly mail of the best picks."""
