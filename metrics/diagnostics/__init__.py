"""Where a judge is unreliable: stability, bias, pairs, kinds of failure, and better versions."""
