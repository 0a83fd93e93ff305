"""Making a release, its options, its status today, and comparing two releases."""
