"""A judge against gold on `tune`, where its scores may be read case by case."""
