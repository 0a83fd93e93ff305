"""Password reset links, from Django's own tokens.

They go to the person's mailbox or to the operator, never to a lead, who could then sign in as a
reviewer and read their labels.
"""

from datetime import timedelta

from django.contrib.auth.tokens import default_token_generator
from django.db.models import Q
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from accounts.models import User
from goldsmith_core import mail
from goldsmith_core.web.address import absolute

PAUSE_BETWEEN_MAILS = timedelta(minutes=5)


def reset_url(user: User) -> str:
    uid = urlsafe_base64_encode(str(user.pk).encode())
    token = default_token_generator.make_token(user)
    return absolute(reverse("password-reset-confirm", args=[uid, token]))


def mail_reset_link(email: str) -> None:
    """Returns nothing, so that a stranger cannot learn which addresses have an account."""
    account = User.objects.filter(email=email.strip().lower(), is_active=True, subject="")
    due = Q(reset_mailed_at=None) | Q(reset_mailed_at__lt=timezone.now() - PAUSE_BETWEEN_MAILS)
    if account.filter(due).update(reset_mailed_at=timezone.now()):
        user = account.get()
        body = render_to_string("accounts/password_reset.txt", {"url": reset_url(user)})
        if not mail.send(user.email, "Reset your Goldsmith password", body):
            account.update(reset_mailed_at=None)  # so that they can ask again at once
