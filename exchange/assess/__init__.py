"""From one table of labelled answers to a first report on its judges."""
