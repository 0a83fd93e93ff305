"""The case browser, for leads."""
