"""What the world needs for the judge's pages."""


def extend(world):
    pass
