"""Other tools' files. Each module turns its tool's rows into plain ones, and passes on the rest."""
