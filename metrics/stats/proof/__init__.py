"""A check that chooses its own threshold: the test, its chance, and the labels that it takes."""
