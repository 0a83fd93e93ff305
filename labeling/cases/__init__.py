"""Cases and batches: importing them, splitting them, and showing them."""
