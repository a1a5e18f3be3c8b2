"""Invented merchants. Their numbers use the county code 9999, which no province has."""

import datetime
import functools
import random
from dataclasses import dataclass

from faker import Faker
from stdnum.cn import ric, uscc

from kanhe.documents.values.identifiers import PROVINCES

NEW_PAPER_FROM = 2019
"""Specimen licences are on cream paper before this year, and on blue paper from it."""

_TRADES = ("商贸", "电子", "食品", "服饰", "科技", "家具", "建材", "文具")
_BRAND_CHARACTERS = "安邦昌达德丰福光海和恒宏华吉佳金康乐立隆美明瑞盛顺泰天通祥欣信星扬永友远正中"


@dataclass(frozen=True)
class Person:
    name: str
    male: bool
    born: datetime.date
    id_number: str
    address: str
    card_issued: datetime.date
    portrait_seed: int
    """The seed of the cartoon portrait."""


@dataclass(frozen=True)
class Business:
    name: str
    sole_trader: bool
    credit_code: str
    established: datetime.date
    address: str
    trade: str
    owner: Person


def invent_person(rng: random.Random) -> Person:
    names = _faker()
    names.seed_instance(rng.getrandbits(32))
    male, born = rng.random() < 0.5, _day(rng, 1965, 1996)
    serial = 2 * rng.randrange(500) + male
    body = f"{rng.choice(list(PROVINCES))}9999{born:%Y%m%d}{serial:03}"
    name = names.name_male() if male else names.name_female()
    number = body + ric.calc_check_digit(body + "0")
    issued = _day(rng, 2022, 2024)
    return Person(name, male, born, number, _address(rng), issued, rng.getrandbits(32))


def invent_business(rng: random.Random) -> Business:
    sole_trader, trade = rng.random() < 0.5, rng.choice(_TRADES)
    body = f"9{1 + sole_trader}{rng.choice(list(PROVINCES))}9999MA"
    body += "".join(rng.choices("0123456789ABCDEFGHJKLMNPQRTUWXY", k=7))
    brand = "".join(rng.sample(_BRAND_CHARACTERS, 2))
    name = f"示例市{brand}{trade}{'经营部' if sole_trader else '有限公司'}"
    years = rng.choice([(2012, NEW_PAPER_FROM - 3), (NEW_PAPER_FROM + 2, 2024)])
    code, owner = body + uscc.calc_check_digit(body), invent_person(rng)
    return Business(name, sole_trader, code, _day(rng, *years), _address(rng), trade, owner)


def _day(rng: random.Random, first_year: int, last_year: int) -> datetime.date:
    start = datetime.date(rng.randint(first_year, last_year), 1, 1)
    return start + datetime.timedelta(rng.randrange(365))


def _address(rng: random.Random) -> str:
    return f"示例市虚构路{rng.randint(1, 999)}号"


@functools.cache
def _faker() -> Faker:
    return Faker("zh_CN")
