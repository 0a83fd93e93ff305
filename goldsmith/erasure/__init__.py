"""Erasing a case's content or a person's identity, and deleting a project."""

BACKUPS = "Earlier backups still hold what was erased. One that is under way starts again."
