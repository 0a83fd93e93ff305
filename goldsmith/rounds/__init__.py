"""The pages and calls for rounds. They stand above `metrics`, which says what a round can prove."""
