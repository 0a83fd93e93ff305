def to_the_end(read, file, *arguments):
    """Every row that a reader gives. Unusable ones are then refused, as an import refuses them."""
    rows = list(read(file, *arguments))
    file.refuse_unusable()
    return rows
