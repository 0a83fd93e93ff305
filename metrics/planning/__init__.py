"""Spending labels where they count: what a round or a budget can prove, and aimed rounds."""
