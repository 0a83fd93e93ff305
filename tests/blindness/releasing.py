"""What the world needs for releases."""


def extend(world):
    pass
