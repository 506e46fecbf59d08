"""What runs when, and on which thread."""
