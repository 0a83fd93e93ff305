"""Figures in templates: `{% figure f %}` for a coefficient and `{% rate f %}` for a share."""

import re
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from metrics.stats import phrases
from metrics.stats.figures import Figure, StoredFigure, plain

register = template.Library()
register.filter("percent", phrases.percent)
register.filter("limit", phrases.limit)
register.filter("at_most", phrases.at_most)
register.filter("amount", phrases.amount)
register.simple_tag(phrases.errors)


@register.filter
def score(value: float) -> str:
    return f"{value:.10g}"


@register.filter
def versions_in_words(text: str, own_id: str) -> str:
    """`own_id@2` becomes “version 2”, and `other@2` “other (version 2)”."""
    text = re.sub(rf"(?<![\w-]){re.escape(own_id)}@(\d+)", r"version \1", text)
    return re.sub(r"(?<=\w)@(\d+)\b", r" (version \1)", text)


@register.simple_tag
def finding(text: str) -> SafeString:
    """The first sentence as the page's answer, and the rest as plain text below it."""
    first, stop, rest = text.partition(". ")
    answer = format_html('<p class="finding">{}{}</p>', first, stop)
    return answer + format_html('<p><span class="typed">{}</span></p>', rest) if rest else answer


@register.simple_tag
def figure(data: Figure | StoredFigure, *, share: bool = False) -> SafeString:
    found = data if isinstance(data, Figure) else Figure(**data)
    if found.value is None:
        return format_html('<span class="figure undefined">— <small>{}</small></span>', found.why)
    return format_html(
        '<span class="figure">{} <small>{}, n&nbsp;=&nbsp;{}</small></span>',
        phrases.value(found, share=share),
        phrases.interval(found, share=share),
        f"{found.n:,}",
    )


@register.simple_tag
def rate(data: Figure | StoredFigure) -> SafeString:
    return figure(data, share=True)


@register.simple_tag
def group_sums(totals: dict[str, Any]) -> SafeString:
    sums = ((sentence,) for sentence in phrases.group_sums(plain(totals)))
    return format_html_join("", '<p class="help">{}</p>', sums)
