"""Local mail in a Maildir."""
