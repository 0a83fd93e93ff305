from importlib import import_module

from django.apps import AppConfig


class LabelingConfig(AppConfig):
    name = "labeling"

    def import_models(self) -> None:
        super().import_models()
        for module in ("cases", "rubrics", "rounds", "labels", "tallies"):
            import_module(f"labeling.models.{module}")
