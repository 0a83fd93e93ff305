"""What every page's view needs: binding a form, showing a refusal on it, and paging a list."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.core.paginator import Paginator
from django.forms import BaseForm
from django.http import Http404, HttpRequest

from goldsmith_core.errors import Refused

PAGE_SIZE = 50
T = TypeVar("T")


def or_404(find: Callable[..., T], *args: Any) -> T:
    """For a thing named in the URL: `or_404(find_rubric, project, "helpful@2")`."""
    try:
        return find(*args)
    except Refused:
        raise Http404 from None


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show a refusal on the form, so that what was typed stays on the page."""
    try:
        yield
    except Refused as refusal:
        form.add_error(None, str(refusal))


def cleaned(form: BaseForm) -> dict[str, Any]:
    """The values of a form that is not shown again; its first error is the refusal."""
    for name, errors in form.errors.items():
        raise Refused(f"{form[name].label}: {errors[0]}" if name in form.fields else errors[0])
    return form.cleaned_data


def posted(request: HttpRequest) -> Any:
    """The data to bind a form to: none, unless it was submitted."""
    return request.POST if request.method == "POST" else None


def paged(
    request: HttpRequest, rows: Any, size: int = PAGE_SIZE
) -> tuple[list[Any], dict[str, Any]]:
    """One page of rows, and the values for `pager.html`."""
    current = Paginator(rows, size).get_page(request.GET.get("page"))
    return list(current), {
        "number": current.number,
        "pages": current.paginator.num_pages,
        "count": current.paginator.count,
        "previous": current.number - 1 if current.has_previous() else None,
        "next": current.number + 1 if current.has_next() else None,
    }
