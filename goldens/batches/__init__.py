"""Later answers, batch by batch: a pass rate, A against B, and the watch."""
