"""Single model calls that a page asks a worker for: a prompt, draft steps, a policy test."""
