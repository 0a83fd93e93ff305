"""Letting one process at a time work on a row, and another take over soon after it dies.

The row needs one column, `held_until`. Its value also tells the holder that the lease is still its
own, so a process that was taken for dead can neither renew nor release its successor's lease.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from django import db
from django.db.models import Q, QuerySet
from django.utils import timezone

LENGTH = timedelta(seconds=15)
RENEWAL_SECONDS = 3.0

log = logging.getLogger(__name__)


class LeaseLost(Exception):
    """Ends the work under a lease. `holding` swallows it."""


class Lease:
    def __init__(self, row: QuerySet[Any], until: datetime) -> None:
        self.row, self.until = row, until

    def check(self) -> None:
        """Call this before a step that two processes must not both take."""
        if self.until <= timezone.now():
            raise LeaseLost

    def move_to(self, until: datetime) -> bool:
        is_own = bool(self.row.filter(held_until=self.until).update(held_until=until))
        self.until = until if is_own else min(self.until, timezone.now())
        return is_own


def unheld(rows: QuerySet[Any]) -> QuerySet[Any]:
    return rows.filter(Q(held_until=None) | Q(held_until__lte=timezone.now()))


@contextmanager
def holding(row: QuerySet[Any]) -> Iterator[Lease | None]:
    """Hold the one row that `row` selects, or give None if it selects none or another holds it.

    A thread renews the lease for as long as the block runs.
    """
    until = timezone.now() + LENGTH
    pk = unheld(row).values_list("pk", flat=True).first()
    if pk is None or not unheld(row).filter(pk=pk).update(held_until=until):
        yield None
        return
    # By its key alone, since the work may change the columns that selected it.
    lease, done = Lease(row.model._default_manager.filter(pk=pk), until), threading.Event()
    renewer = threading.Thread(target=_renew, args=[lease, done], daemon=True)
    # Inside a transaction the row is locked until the commit, and the thread would wait for that.
    if not db.connection.in_atomic_block:
        renewer.start()
    try:
        with suppress(LeaseLost):
            yield lease
    finally:
        done.set()
        if renewer.is_alive():
            renewer.join()
        lease.move_to(timezone.now())


def _renew(lease: Lease, done: threading.Event) -> None:
    while not done.wait(RENEWAL_SECONDS):
        try:
            if not lease.move_to(timezone.now() + LENGTH):
                return
        except db.Error as error:
            log.warning("A lease was not renewed: %s", error)
        finally:
            db.connection.close()
