"""Turns the rows of a file into cases, labels, rulings, scores and pairs. It stores nothing."""
