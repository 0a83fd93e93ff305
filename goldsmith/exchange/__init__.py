"""Files in and out, by command, page and API. It is here because it uses every app."""
