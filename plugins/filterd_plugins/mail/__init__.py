"""What IMAP and Maildir share: reading, filing, and telling the user's actions from filterd's own."""
