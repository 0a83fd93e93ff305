"""Running as a service: the worker, the folder queue, logs and monitoring."""
