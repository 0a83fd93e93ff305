"""Pages for making a judge better: its versions, improvements, and kinds of failure."""
