"""Where a judge is unreliable: stability, bias, pairs, and comparing two judges."""
