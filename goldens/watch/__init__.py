"""After a release: the watch on later batches, and comparing two batches."""
