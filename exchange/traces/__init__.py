"""Reading the exports of tracing tools as cases."""
