"""The one way an operation says no. Pages, the API and commands each translate it."""


class Refused(Exception):
    """The request cannot be carried out. The message says what is wrong and what to do."""


class Conflict(Refused):
    """Someone else changed the thing first."""
