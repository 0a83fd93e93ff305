#!/usr/bin/env python
"""Django's commands, and Goldsmith's own: `python manage.py serve --demo`."""

import sys

from goldsmith.cli import COMMANDS, main

if __name__ == "__main__":
    arguments = sys.argv[1:]
    main(arguments if arguments and arguments[0] in COMMANDS else ["manage", *arguments])
