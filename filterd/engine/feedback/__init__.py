"""What the reader did."""
