"""What the world needs for agreement and calibration."""


def extend(world):
    pass
