from django.apps import AppConfig
from django.db.backends.signals import connection_created


class GoldsmithConfig(AppConfig):
    name = "goldsmith"

    def ready(self) -> None:
        # Makes this the app that tasks are sent through, in every process.
        import goldsmith.celery  # noqa: F401
        from goldsmith_core.database import without_jit

        connection_created.connect(without_jit)
