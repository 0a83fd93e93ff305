"""What the world needs for uploads, downloads and the case browser."""


def extend(world):
    pass
