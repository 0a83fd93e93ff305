"""Import a model from its own module, so that import-linter can keep labels from the judge."""

from labeling.models import cases, labels, rounds, rubrics, sheets, tallies

__all__ = ["cases", "labels", "rounds", "rubrics", "sheets", "tallies"]
