"""A base for records that are evidence: they can be added, never changed or removed."""

from typing import Any, NoReturn, TypeVar

from django.db import models

M = TypeVar("M", bound=models.Model)


class RecordIsFinal(TypeError):
    def __init__(self, model: type[models.Model]) -> None:
        super().__init__(f"{model.__name__} is append-only: add a new one instead.")


class AppendOnlyQuerySet(models.QuerySet[M]):
    def update(self, **values: Any) -> NoReturn:
        raise RecordIsFinal(self.model)

    def delete(self) -> NoReturn:
        raise RecordIsFinal(self.model)


class AppendOnly(models.Model):
    objects = AppendOnlyQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise RecordIsFinal(type(self))
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RecordIsFinal(type(self))
