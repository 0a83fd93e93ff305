"""Labelling: which case a reviewer gets, their labels, and who may see those."""
