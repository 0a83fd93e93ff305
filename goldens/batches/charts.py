"""Charts as inline SVG. `charts.css` styles them, because the pages allow no inline style."""

import math
from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import tostring

import pygal
from django.utils.safestring import SafeString, mark_safe

from metrics.stats import phrases

TICKS = [0, 0.25, 0.5, 0.75, 1]
RATES = ("false_pass_rate", "false_fail_rate")


def drift_chart(rechecks: Sequence[Mapping[str, Any]]) -> SafeString:
    """Both error rates at each re-check, the oldest first."""
    labelled = list(enumerate(rechecks))[:: 1 + len(rechecks) // 7]
    chart = _chart(
        x_labels=[{"value": n, "label": f"{row['at']:%d %b}"} for n, row in labelled],
        xrange=(-0.5, len(rechecks) - 0.5),
    )
    for name in RATES:
        known = [(n, row[name]["value"]) for n, row in enumerate(rechecks)]
        steps = [(n + half, rate) for n, rate in known if rate is not None for half in (-0.4, 0.4)]
        chart.add(name, steps)
    return _inline(chart, "False-pass and false-fail rates at each re-check")


def trend_chart(
    names: Sequence[str], lines: Sequence[Sequence[float | None]], what: str
) -> SafeString:
    """Rates by batch, the oldest first. It is empty if no line has a value."""
    known = [rate for line in lines for rate in line if rate is not None]
    if not known:
        return mark_safe("")
    low, high = math.floor(5 * min(known)), math.ceil(5 * max(known))  # in fifths
    low, high = (low, high) if high > low else (min(low, 4), min(low, 4) + 1)
    ticks = [(low + (high - low) * step / 4) / 5 for step in range(5)]
    labelled = list(enumerate(names))[:: 1 + (len(names) - 1) // 5]
    chart = _chart(
        x_labels=[{"value": n, "label": name[-10:] or "(no name)"} for n, name in labelled],
        ticks=ticks,
        xrange=(-0.5, len(names) - 0.5),
        truncate_label=-1,
    )
    for number, line in enumerate(lines):
        points = [(float(n), rate) for n, rate in enumerate(line) if rate is not None]
        if len(points) == 1:  # which would draw nothing
            points = [(points[0][0] + half, points[0][1]) for half in (-0.2, 0.2)]
        chart.add(str(number), points)
    return _inline(chart, f"{what}, batch by batch")


def _chart(ticks: Sequence[float] = TICKS, **options: Any) -> pygal.XY:
    """`ticks` are the rates to mark on the vertical axis, which spans them."""
    return pygal.XY(
        width=560,
        height=280,
        margin=12,
        css=[],
        js=[],
        show_dots=False,
        show_legend=False,
        style=pygal.style.Style(label_font_size=14),
        y_labels=[{"value": tick, "label": phrases.percent(tick)} for tick in ticks],
        range=(ticks[0], ticks[-1]),
        **options,
    )


def _inline(chart: pygal.XY, description: str) -> SafeString:
    """Only the plot itself: pygal's style, script, tooltips and dated comments stay behind."""
    svg = chart.render_tree()
    graph = svg.find("g")
    svg[:], graph[:] = [graph], graph.findall("g[@class='plot']")
    svg.attrib = {"class": "chart", "viewBox": svg.get("viewBox"), "role": "img"}
    svg.set("aria-label", description)
    return mark_safe(tostring(svg, encoding="unicode"))
