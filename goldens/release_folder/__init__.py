"""Writing the files of a release."""
