"""Files in and out, by command, page and API, and the case browser."""
