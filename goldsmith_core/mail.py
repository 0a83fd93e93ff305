"""Sending mail, and logging why it could not be sent."""

import logging
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.core.mail import send_mail

log = logging.getLogger(__name__)


def send(to: str, subject: str, body: str) -> bool:
    """Send a mail, and return whether a mail server accepted it."""
    if not settings.EMAIL_HOST:
        return False
    try:
        return bool(send_mail(subject, body, None, [to]))
    except OSError as error:
        log.error("Mail through %s was not sent: %s", settings.EMAIL_HOST, _cause(error))
        return False


def _cause(error: OSError) -> str:
    """Why sending failed. It omits the server's reply, which can quote an address or a link."""
    if isinstance(error, SMTPRecipientsRefused):
        return "the server refused the recipient"
    if isinstance(error, SMTPResponseException):
        return f"the server answered {error.smtp_code} ({type(error).__name__})"
    return str(error)
