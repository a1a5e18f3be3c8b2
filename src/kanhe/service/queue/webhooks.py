"""Signed webhooks to the one address that the operator set, by standardwebhooks.com."""

import base64
import hmac
import logging
import time

import httpx
import msgspec

from kanhe._base.http_client import client_for
from kanhe.service.storage.cases import with_id
from kanhe.service.storage.queries import deliveries
from kanhe.service.storage.store import Row, Store

_log = logging.getLogger(__name__)
_TIMEOUT, _LONGEST_PAUSE, _ATTEMPTS = 10, 3600, 84  # About three days.


def secret(store: Store) -> str:
    return f"whsec_{base64.b64encode(store.keys.webhook_key).decode()}"


class Sender:
    def __init__(self, store: Store, url: str) -> None:
        self._store, self._url = store, url
        self._client = client_for(url, "the webhook", _TIMEOUT)

    def send_due(self) -> None:
        store = self._store
        for notice in deliveries.due(store):
            if not deliveries.take(store, notice, 2 * _TIMEOUT):
                continue
            if (failure := self._send(notice)) and notice.attempts + 1 < _ATTEMPTS:
                _log.warning("the webhook failed, and will be tried again: %s", failure)
                deliveries.postpone(store, notice, min(_LONGEST_PAUSE, 2**notice.attempts))
            else:
                if failure:
                    _log.error("gave up on the webhook %s: %s", notice.id, failure)
                deliveries.remove(store, notice)

    def _send(self, notice: Row) -> str | None:
        if not (case := with_id(self._store, notice.case_id)):
            return None
        row, now = case.row, str(int(time.time()))
        submission = case.request.submission if case.readable else None
        data = {"id": case.token, "submission": submission, "decision": row.decision}
        data |= {"risk": row.risk, "verdict": row.verdict}
        body = msgspec.json.encode({"type": notice.event, "data": data})
        signed = hmac.digest(
            self._store.keys.webhook_key, f"{notice.id}.{now}.".encode() + body, "sha256"
        )
        headers = {
            "content-type": "application/json",
            "webhook-id": notice.id,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(signed).decode()}",
        }
        try:
            with self._client.stream("POST", self._url, content=body, headers=headers) as response:
                return None if response.is_success else f"status {response.status_code}"
        except httpx.HTTPError as error:
            return type(error).__name__
