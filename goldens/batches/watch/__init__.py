"""The watch: it scores and samples each new monitor batch, and raises alarms."""
