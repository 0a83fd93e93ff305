"""Reads and writes rows in JSON, JSON Lines, CSV, TSV and xlsx. Nothing here needs Django."""
