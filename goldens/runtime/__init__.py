"""What a release's test runs on. Each release holds a copy, which needs DeepEval alone."""
