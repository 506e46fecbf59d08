"""A source and a sink for a reader that the user already has, over the Google Reader API."""
