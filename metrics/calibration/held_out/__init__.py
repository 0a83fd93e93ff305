"""The held-out check: its result, its chances beforehand, and what can refute it."""
