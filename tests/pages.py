"""An address for every page in the URL configuration, with a member who is shown it."""

from tests.blindness.routes import ask, paths, routes

# Routes that answer GET with no page of their own. Downloads and POST-only routes need no entry.
NOT_PAGES = {
    "/healthz",
    "/metrics",
    "/sign-in/provider/",
    "/sign-in/provider/return/",
    "/p/<slug:project>/desk/",  # it redirects to the next case
}


def every_page(world):
    """(member, path) for each page. A page that answers 200 to nobody fails the test."""
    clients = {member: world.pages(member) for member in (world.lead, world.first)}
    found, never_shown = [], {}
    for route in routes():
        if route.is_api or route.pattern in NOT_PAGES:
            continue
        statuses = set()
        for member, path in ((m, path) for path in paths(route, world.values) for m in clients):
            response, _ = ask(clients[member], "get", path, None)
            statuses.add(response.status_code)
            if response.status_code == 200:
                if not response.has_header("Content-Disposition"):
                    found.append((member, path))
                break
        if not statuses & {200, 405}:
            never_shown[route.pattern] = statuses
    assert not never_shown, f"Give the world what these pages show: {never_shown}"
    return found
