"""Files in and out, by command, page and API. It stands here because it needs every step."""
