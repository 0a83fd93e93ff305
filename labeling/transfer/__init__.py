"""Brings cases and labels into a project from files, and takes them out again."""
