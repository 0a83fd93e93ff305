"""What every app uses and that knows nothing of cases, labels or judges."""
