"""Every form acts once, however often the browser sends it.

Django gives each rendering of a page its own CSRF token. A POST with the same token, address and
values as an earlier one is therefore a repeat, such as a double click. The first POST claims a row
in the database and stores its redirect there. A repeat, in any web process, waits for that redirect
and is given it without reaching the view.

A view that changes something must redirect. Any other answer, such as a preview or a form with
errors, is taken to have changed nothing, and is not remembered.
"""

import base64
import hashlib
import json
import logging
import time
from collections.abc import Callable
from datetime import timedelta
from typing import TypedDict

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import IntegrityError, OperationalError, transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import Submission
from goldsmith_core.web.unavailable import unavailable

KEPT_FOR = timedelta(hours=1)
# A claim that has no answer after this long was left by a process that died.
ABANDONED_AFTER = timedelta(minutes=5)
WAIT_SECONDS = 25
STILL_AT_WORK = "This form was sent before, and the server has not finished with it."
# forms.js puts the current CSRF token in the second field, and keeps the page's own in the first.
TOKEN_FIELDS = ("page_token", "csrfmiddlewaretoken")
# Tells forms.js which page's form was accepted, so that it can forget what was typed.
ACCEPTED_COOKIE = "goldsmith_accepted"

log = logging.getLogger(__name__)


class NotAccepted(HttpResponseRedirect):
    """A redirect after a POST that changed nothing, so the same form may be sent again."""


class StoredRedirect(TypedDict):
    location: str
    cookies: list[str]  # as in Set-Cookie
    browser: list[str]  # see `_browser`


class ActOnce:
    """Middleware. It comes before the session middleware, so it sees the response's cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not (token := _page_token(request)):
            return self.get_response(request)
        digest, cipher = _identify(request, token)
        deadline = time.monotonic() + WAIT_SECONDS
        while (earlier := _claim(digest)) is not None:
            if earlier:
                return _again(request, json.loads(cipher.decrypt(earlier)))
            if time.monotonic() > deadline:
                return unavailable(request, STILL_AT_WORK)
            time.sleep(0.05)
        response, answer = self.get_response(request), ""
        if isinstance(response, HttpResponseRedirect) and not isinstance(response, NotAccepted):
            secure = request.is_secure()
            response.set_cookie(ACCEPTED_COOKIE, token, secure=secure, samesite="Lax")
            answer = cipher.encrypt(json.dumps(_answer(request, response)).encode()).decode()
        _finish(digest, answer)
        return response


def _page_token(request: HttpRequest) -> str:
    if request.method != "POST" or request.path.startswith("/api/"):
        return ""
    token = next(filter(None, map(request.POST.get, TOKEN_FIELDS)), "")
    return token if token.isascii() and token.isalnum() and len(token) <= 64 else ""


def _identify(request: HttpRequest, token: str) -> tuple[str, Fernet]:
    """The key of this submission's row, and the cipher that encrypts its stored redirect.

    An answer's cookies can hold a sign-in or a new token. The key is derived from the request and
    never stored, so only a repeat of the request can read them.
    """
    values = [pair for pair in request.POST.lists() if pair[0] not in TOKEN_FIELDS]
    sent = hashlib.sha256(json.dumps([token, request.get_full_path(), values]).encode())
    for _, files in request.FILES.lists():
        for file in files:
            sent.update(json.dumps([file.name, file.size]).encode())
            for chunk in file.chunks():
                sent.update(chunk)
            file.seek(0)
    keys = salted_hmac(__name__, sent.digest(), algorithm="sha512").digest()
    return keys[:32].hex(), Fernet(base64.urlsafe_b64encode(keys[32:]))


def _claim(digest: str) -> str | None:
    """None if this request is the first. Otherwise the first one's answer, empty until it ends."""
    now, rows = timezone.now(), Submission.objects
    abandoned = Q(digest=digest, answer="", at__lt=now - ABANDONED_AFTER)
    over = Q(at__lt=now - KEPT_FOR) | abandoned
    if earlier := rows.filter(~over, digest=digest).first():
        return earlier.answer
    try:
        with transaction.atomic():
            rows.filter(over).delete()
            rows.create(digest=digest)
    except IntegrityError:
        return ""
    return None


def _finish(digest: str, answer: str) -> None:
    claim = Submission.objects.filter(digest=digest)
    try:
        if answer:
            claim.update(answer=answer)
        else:
            claim.delete()
    except OperationalError as error:  # The view's work stands, so its response still goes out.
        log.error("The answer to a form was not stored: %s", error)


def _browser(request: HttpRequest) -> list[str]:
    names = settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME
    return [request.COOKIES.get(name, "") for name in names]


def _answer(request: HttpRequest, response: HttpResponseRedirect) -> StoredRedirect:
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    return {"location": response.url, "cookies": cookies, "browser": _browser(request)}


def _again(request: HttpRequest, answer: StoredRedirect) -> HttpResponse:
    """Repeat the first redirect with its cookies: after a double click the browser has neither.

    No other browser gets them, or another site could sign its visitor in as someone else.
    """
    response = HttpResponseRedirect(answer["location"])
    if answer["browser"] == _browser(request):
        for cookie in answer["cookies"]:
            response.cookies.load(cookie)
    return response
