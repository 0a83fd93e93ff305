"""The pages on which a lead connects a model, and writes, runs and improves a judge."""
