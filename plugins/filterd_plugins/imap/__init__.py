"""IMAP accounts."""
