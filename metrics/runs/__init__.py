"""Running a judge on Celery workers, and reading the scores."""
