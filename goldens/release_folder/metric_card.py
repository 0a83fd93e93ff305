"""The values for the metric card. It has totals only, and no reviewer's name."""

from statistics import fmean
from typing import Any

from adjudication.causes import causes_under
from labeling.cases.content import FIELDS
from metrics.calibration.models import Calibration
from metrics.calibration.scored_gold import ScoredGoldSet
from metrics.diagnostics.probes import probe_report
from metrics.diagnostics.stability import stability
from metrics.runs.scores import calls_each, stored
from metrics.stats.figures import plain

WORST_SLICES = 12


def card_of(
    calibration: Calibration, scored_gold: ScoredGoldSet, evidence: dict[str, Any]
) -> dict[str, Any]:
    judge, threshold = calibration.judge, calibration.threshold or None
    spec, humans = judge.rubric.spec, evidence["agreement"]["humans"]
    limitations = [spec.limitations] if isinstance(spec.limitations, str) else spec.limitations
    return {
        "rubric": spec.as_data() | {"limitations": list(filter(None, limitations))},
        "fields": [FIELDS[name] for name in spec.fields],
        "humans": {
            name: humans[name] for name in ("finding", "percent", "alpha_ordinal", "verdict")
        },
        "causes": causes_under(judge.project, spec.id)["total"],
        "slices": evidence["slices"] | {"rows": evidence["slices"]["rows"][:WORST_SLICES]},
        "stability": plain(stability(judge, threshold)[0]),
        "bias": plain(probe_report(judge, threshold)),
        "cost": cost_of(scored_gold),
        "passed_answers": evidence["passed_answers"],
        "notes": evidence["notes"],
    }


def cost_of(scored_gold: ScoredGoldSet) -> dict[str, Any] | None:
    """The mean cost per case. Hidden cases are left out: a reply's length hints at its score."""
    first = stored(scored_gold.judge).filter(
        repeat__lte=calls_each(scored_gold.judge), run__isnull=False
    )
    columns = first.order_by("id").values_list("case", "input_tokens", "output_tokens", "cost")
    rows = [row for row in columns.iterator() if row[0] in scored_gold.scores]
    if not rows:
        return None
    calls = len(rows) / len({row[0] for row in rows})
    prices = [row[3] for row in rows if row[3] is not None]
    return {
        "tokens": round(calls * fmean(row[1] + row[2] for row in rows)),
        "dollars": f"{calls * fmean(prices):.5f}" if len(prices) == len(rows) else None,
    }
