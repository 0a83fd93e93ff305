"""One judge on several models."""
