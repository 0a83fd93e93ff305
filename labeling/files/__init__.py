"""Reads and writes JSON, JSON Lines, CSV, TSV and xlsx. Nothing here needs Django."""
