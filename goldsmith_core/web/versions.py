"""How pages name a version of a rubric or a judge."""

from django import template

register = template.Library()


@register.filter
def in_words(reference: object) -> str:
    """`helpful@1` is "helpful", and `helpful@2` is "helpful, version 2"."""
    name, _, version = str(reference).partition("@")
    return name if version in ("", "1") else f"{name}, version {version}"
