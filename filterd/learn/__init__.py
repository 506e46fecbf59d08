"""From term counts and judgments to probabilities. No I/O."""
