"""A personal filter for feeds and mail. Plugins import `filterd.api`."""
