from django.apps import AppConfig


class GoldsmithConfig(AppConfig):
    name = "goldsmith"

    def ready(self) -> None:
        # Makes this the app that tasks are sent through, in every process.
        import goldsmith.celery  # noqa: F401
