"""A table that comes again, perhaps corrected: what it changes, and replacing the earlier one."""
