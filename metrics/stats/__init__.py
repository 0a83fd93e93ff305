"""Statistics as pure functions on arrays. docs/methods.md gives each method and its limits."""
