"""Commands on files, rubrics, rounds and disputes."""
