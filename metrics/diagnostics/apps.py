from django.apps import AppConfig


class DiagnosticsConfig(AppConfig):
    name = "metrics.diagnostics"
    label = "workbench"  # stored in the names of its tables and migrations
