"""Rounds: choosing their cases, opening them, and changing them while they run."""
