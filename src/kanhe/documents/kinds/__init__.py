"""The kinds of document that kanhe knows: its own, and those of plug-ins."""

from kanhe._base.errors import UsageError
from kanhe.documents.kind import Kind
from kanhe.documents.kinds import (
    bank_permit,
    business_licence,
    food_licence,
    id_card_back,
    id_card_front,
    passport,
    trademark_certificate,
)
from kanhe.documents.plugin import Plugin, plugins

OTHER = "other"
_OWN = Plugin(
    kinds=(
        bank_permit.KIND,
        business_licence.KIND,
        food_licence.KIND,
        id_card_back.KIND,
        id_card_front.KIND,
        passport.KIND,
        trademark_certificate.KIND,
    )
)


def all_kinds() -> dict[str, Kind]:
    kinds: dict[str, Kind] = {}
    for kind in (each for plugin in (_OWN, *plugins()) for each in plugin.kinds):
        if kinds.setdefault(kind.name, kind) is not kind or kind.name == OTHER:
            raise UsageError(f"a plug-in's kind is called {kind.name!r}, as another kind is")
    return kinds


def kind_names() -> tuple[str, ...]:
    return tuple(all_kinds())
