"""From items and judgments to probabilities and picks."""
