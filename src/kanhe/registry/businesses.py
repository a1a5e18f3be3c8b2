"""What a registry says about a business, and how it is asked."""

import re
import unicodedata
from typing import Literal, Protocol

import msgspec

from kanhe._base.errors import KanheError

Standing = Literal["open", "closed", "unknown"]

CODE = re.compile(r"[0-9A-Z]{18}|[0-9]{15}|[0-9]{13}")
"""A credit code, or one of the two older kinds of registration number."""

_NOT_LETTERS = re.compile(r"[\W_]+")
_NOT_CLOSED = re.compile("[未非](注销|吊销)")
_RESTORED = re.compile("(撤销|撤回|终止)(简易)?(注销|吊销)")
_CLOSED = re.compile(
    "注销|註銷|吊销|吊銷|撤销|撤銷|关闭|除名|解散|cancel|revoked|deregistered|dissolved|closed"
)
_OPEN = re.compile(
    "(已|仍|状态|企业|经营|营业|登记|成立|存续|在业|开业|在营|在册|正常|迁入|迁出|有效|注册|active"
    "|normal|open|operating|existing|registered|inbusiness|inoperation|valid)+"
)


class Business(msgspec.Struct, frozen=True, array_like=True):
    """One row of a registry. A value that the row lacks is empty."""

    credit_code: str = ""
    """Or a registration number, if the registry has that in the same column."""
    registration_number: str = ""
    name: str = ""
    representative: str = ""
    established: str = ""
    """As 2018-05-21, or as the registry wrote it if it cannot be read as a date."""
    status: str = ""

    @property
    def codes(self) -> set[str]:
        return {self.credit_code, self.registration_number} - {""}


class RegistryUnavailable(KanheError):
    """The registry gave no usable answer. The message holds no personal data."""


class Registry(Protocol):
    """Look-ups are thread-safe, and raise only `RegistryUnavailable`."""

    def with_code(self, code: str) -> list[Business]:
        """Every row with this credit code or registration number."""

    def with_name(self, name: str) -> list[Business]:
        """Every row whose name has the same `name_key`."""

    def refresh(self) -> None:
        """Take up any change in the source. If that fails, the earlier rows stay in use."""

    def close(self) -> None: ...


def name_key(name: str) -> str:
    """The same for names that differ only in brackets, spaces, letter case or width."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", name)).upper()


def standing(status: str) -> Standing:
    """Whether a business with this status may trade. A status that is not known is not "open"."""
    words = _NOT_CLOSED.sub("", name_key(status).lower())
    if _RESTORED.search(words):
        return "unknown"
    return "closed" if _CLOSED.search(words) else "open" if _OPEN.fullmatch(words) else "unknown"
