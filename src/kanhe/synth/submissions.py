"""One merchant's submission, genuine or forged in one way."""

import datetime
import random
from typing import Literal, get_args

import msgspec

from kanhe.synth import drawing, edits
from kanhe.synth.capture import STYLES, Photo, photograph, save
from kanhe.synth.merchants import NEW_PAPER_FROM, Business, invent_business, invent_person

Forgery = Literal["retyped", "portrait", "seal", "borrowed", "wrong_paper", "wrong_ink"]
"""No single modality shows the last two. Each colour of paper and ink, each year and each type of
code is just as common on genuine licences. Only the combination is wrong.
"""
FORGERIES: tuple[Forgery, ...] = get_args(Forgery)

_BACK_SHARE = 0.1


class SubmissionSpec(msgspec.Struct, frozen=True):
    seed: str
    style: str
    forgery: Forgery | None


class Drawn(msgspec.Struct, frozen=True):
    files: dict[str, bytes]
    """JPEG files, by kind of document."""
    forged: str | None
    """The kind of the forged document, if there is one."""
    declared: tuple[str, str, str]
    submitted_at: datetime.date


def draw_packed(spec: bytes) -> bytes:
    return msgspec.msgpack.encode(draw(msgspec.msgpack.decode(spec, type=SubmissionSpec)))


def draw(spec: SubmissionSpec) -> Drawn:
    # Separate streams, so that being forged changes nothing about how a document is captured.
    story, camera, forger = (random.Random(f"{spec.seed}/{use}") for use in range(3))
    business, style, forgery = invent_business(story), STYLES[spec.style], spec.forgery
    holder = business.owner
    while forgery == "borrowed" and holder.name == business.owner.name:
        holder = invent_person(forger)
    new_paper = (business.established.year >= NEW_PAPER_FROM) != (forgery == "wrong_paper")
    blue_seal = business.sole_trader != (forgery == "wrong_ink")
    ink = drawing.BLUE_INK if blue_seal else drawing.RED_INK
    forms = {
        "business_licence": drawing.licence(
            business, drawing.BLUE if new_paper else drawing.CREAM, ink
        ),
        "id_card_front": drawing.card_front(holder),
    }
    if story.random() < _BACK_SHARE:
        forms["id_card_back"] = drawing.card_back(holder)
    photos = {kind: photograph(form, style, camera) for kind, form in forms.items()}
    declared = [business.name, business.credit_code, holder.name]
    forged = "id_card_front" if forgery in ("portrait", "borrowed") else "business_licence"
    if forgery == "portrait":
        edits.replace_picture(
            photos[forged], "portrait", drawing.portrait(forger.getrandbits(32)), forger
        )
    elif forgery == "seal":
        edits.replace_picture(photos[forged], "seal", drawing.seal(ink), forger)
    elif forgery == "retyped":
        declared[:2] = _retype(photos[forged], business, forger)
    return Drawn(
        {kind: save(photo, style, camera) for kind, photo in photos.items()},
        forged if forgery else None,
        (declared[0], declared[1], declared[2]),
        datetime.date(2025, 1, 1) + datetime.timedelta(story.randrange(365)),
    )


def _retype(photo: Photo, business: Business, rng: random.Random) -> tuple[str, str]:
    """Returns the name and the code that the licence now shows, which its forger declares."""
    name, code = business.name, business.credit_code
    part = rng.choice(["name", "representative", "credit_code", "established"])
    if part == "name":
        name = invent_business(rng).name[:5] + name[5:]
    elif part == "credit_code":
        code = (
            code[:12] + rng.choice([each for each in "0123456789" if each != code[12]]) + code[13:]
        )
    day = business.established.replace(day=rng.randint(1, 28))
    texts = {"name": name, "credit_code": code, "established": drawing.printed(day)}
    edits.retype(photo, part, texts.get(part, business.owner.name), rng)
    return name, code
