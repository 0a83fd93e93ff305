"""Moves faults of the network or the provider out of the judges' errors.

Their cases become still to be scored. Each run keeps its faults, with their causes and cost.
"""

import re
from collections import Counter
from typing import Any

from django.db import migrations
from django.db.models import F
from django.db.models.functions import Greatest

ALWAYS = {"timeout", "rate limited", "server error", "connection lost"}
NO_REPLY = re.compile(r"not a (openai|azure|anthropic|gemini|ollama) reply: ")
# A request that was rejected because of its case: refused, too long, or answered with bad JSON.
ABOUT_THE_CASE = re.compile(
    r"^HTTP 413|content.?filter|content.?(management )?policy|invalid_prompt|moderation|flagged"
    r"|context.?(length|window|size)|(prompt|input) is too long|string_above_max_length"
    r"|exceeds the maximum number of tokens|reduce the length|json_validate_failed",
    re.IGNORECASE,
)
KEPT = ("run_id", "case_id", "copy_id", "reason", "input_tokens", "output_tokens", "cost")
AT_ONCE = 500


def fault_in(cause: str, reason: str) -> str:
    """The fault's cause; nothing for the judge's own error, or where the reason was erased."""
    if cause in ALWAYS:
        return cause
    if not reason or ABOUT_THE_CASE.search(reason):
        return ""
    if cause == "broken JSON" and NO_REPLY.match(reason):
        return "server error"
    return cause if cause == "request rejected" else ""


def move_faults(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    scores, runs, faults = (
        apps.get_model("judge", name).objects.using(database) for name in ("Score", "Run", "Fault")
    )
    errors = scores.filter(value=None, run__isnull=False).order_by("id")
    rows = errors.values_list("id", "cause", "reason").iterator()
    ids = [pk for pk, cause, reason in rows if fault_in(cause, reason)]
    moved: Counter[int] = Counter()
    for start in range(0, len(ids), AT_ONCE):
        chunk = errors.filter(pk__in=ids[start : start + AT_ONCE])
        made = faults.bulk_create(
            faults.model(**row | {"cause": fault_in(row["cause"], row["reason"])})
            for row in chunk.values(*KEPT, "cause", "created_at")
        )
        moved.update(fault.run_id for fault in made)
        chunk.delete()
    for run, count in moved.items():
        runs.filter(pk=run).update(unscored=Greatest(F("unscored") - count, 0), failed=count)


class Migration(migrations.Migration):
    dependencies = [("judge", "0002_faults")]

    operations = [migrations.RunPython(move_faults)]
