"""Rubrics: what one says, its versions, and the editor."""
