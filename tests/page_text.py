"""Middleware for all tests: a page's `response.text` has its lines joined, as a browser shows them.

A test can then look for a sentence however the template wraps it. `response.content` is untouched.
"""

import re

# A browser keeps the line breaks in these elements and in attribute values.
KEPT_OR_BREAK = re.compile(r'(<(pre|textarea)\b.*?</\2>|="[^"]*")|[ \t]*\n\s*', re.DOTALL)


def joined(get_response):
    def middleware(request):
        response = get_response(request)
        if not response.streaming and response.get("Content-Type", "").startswith("text/html"):
            response.text = KEPT_OR_BREAK.sub(lambda found: found[1] or " ", response.text)
        return response

    return middleware
