"""The code behind a release's test. It is copied into each release, and needs only DeepEval."""
