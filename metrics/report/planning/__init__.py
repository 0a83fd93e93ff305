"""Planning the labelling: what a round or a budget of labels can prove, and aimed rounds."""
