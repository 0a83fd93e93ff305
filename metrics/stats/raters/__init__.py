"""Statistics on reviewers' labels: agreement, leniency, and the judge as one more reviewer."""
