"""What the calls on one judge or rubric share."""

from collections.abc import Callable
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from accounts.endpoints import LeadView
from goldsmith_core.web.api import Paged, Row
from goldsmith_core.web.pages import or_404, paged
from labeling.rubrics.versions import find_rubric
from metrics.judge.judges import find_judge


class JudgeView(LeadView):
    """A lead's call on a route with `<judge>`. Sets `self.judge`."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.judge = or_404(find_judge, self.member.project, kwargs["judge"])


class RubricView(LeadView):
    """A lead's call on a route with `<rubric>`. Sets `self.rubric`."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.rubric = or_404(find_rubric, self.member.project, kwargs["rubric"])


class PaidSerializer(serializers.Serializer[Any]):
    budget = serializers.FloatField(default=None, allow_null=True, help_text="In dollars.")
    dry_run = serializers.BooleanField(default=False, help_text="Give the estimate; call nothing.")


class PageQuery(serializers.Serializer[Any]):
    page = serializers.IntegerField(required=False, min_value=1)


def results(
    request: Request, rows: list[Row], show: Callable[[list[Row]], list[Row]] = list
) -> Paged[Row]:
    """Page a list by number. A cursor cannot follow rows that were sorted in Python."""
    some, pager = paged(request, rows)
    here = request.build_absolute_uri()
    after, before = (
        replace_query_param(here, "page", pager[way]) if pager[way] else None
        for way in ("next", "previous")
    )
    return {"results": show(some), "next": after, "previous": before}
