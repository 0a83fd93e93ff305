"""One table that holds cases, people's labels and judges' scores in the same rows."""
