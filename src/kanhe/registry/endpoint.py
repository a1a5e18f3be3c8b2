"""A registry behind an HTTP endpoint that the operator names. docs/records.md has the contract."""

import os
import re
import time

import httpx
import msgspec

from kanhe._base.errors import UsageError
from kanhe._base.http_client import client_for
from kanhe.documents.manifest.dates import DateColumn
from kanhe.registry.businesses import Business, RegistryUnavailable, name_key
from kanhe.registry.table import business_in, with_date

_TOKEN = "KANHE_REGISTRY_TOKEN"
_SECONDS, _LONGEST_ANSWER = 5, 1 << 20


class _Row(msgspec.Struct):
    credit_code: str | None = None
    registration_number: str | None = None
    name: str | None = None
    representative: str | None = None
    established: str | None = None
    status: str | None = None


class _Answer(msgspec.Struct):
    businesses: list[_Row]


class RegistryEndpoint:
    def __init__(self, url: str) -> None:
        if not re.fullmatch("[!-~]*", token := os.environ.get(_TOKEN, "").strip()):
            raise UsageError(f"{_TOKEN} may hold only ASCII characters, and no spaces")
        self._url, self._client = url, client_for(url, "the registry", _SECONDS)
        self._client.headers["accept-encoding"] = "identity"
        if token:
            self._client.headers["authorization"] = f"Bearer {token}"

    def with_code(self, code: str) -> list[Business]:
        found = self._ask({"credit_code": code})
        if any(code not in each.codes for each in found):
            raise RegistryUnavailable("its answer has a business without the code that was sent")
        return found

    def with_name(self, name: str) -> list[Business]:
        # A search by name may well return similar names too.
        return [each for each in self._ask({"name": name}) if name_key(each.name) == name_key(name)]

    def refresh(self) -> None:
        """Every look-up is a new request, so nothing can be out of date."""

    def close(self) -> None:
        self._client.close()

    def _ask(self, question: dict[str, str]) -> list[Business]:
        try:
            answer = msgspec.json.decode(self._post(question), type=_Answer)
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise RegistryUnavailable("its answer is not JSON with a list `businesses`") from None
        except (httpx.HTTPError, RuntimeError) as error:  # The second comes after `close`.
            raise RegistryUnavailable(type(error).__name__) from None
        rows = (
            {name: value.strip() for name, value in msgspec.structs.asdict(row).items() if value}
            for row in answer.businesses
        )
        return [with_date(business_in(row), DateColumn(())) for row in rows]

    def _post(self, question: dict[str, str]) -> bytes:
        body, deadline = b"", time.monotonic() + _SECONDS
        with self._client.stream("POST", self._url, json=question) as response:
            # A 404 is a failure too, or a wrong address would make every business unknown.
            if response.status_code != 200:
                raise RegistryUnavailable(f"status {response.status_code}")
            for chunk in response.iter_raw():
                if len(body := body + chunk) > _LONGEST_ANSWER or time.monotonic() > deadline:
                    raise RegistryUnavailable("its answer is too long or too slow")
        return body
