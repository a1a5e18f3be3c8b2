"""Comparing names of people and businesses, without mistaking a misreading for a difference."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, get_args

from kanhe.documents.document import CERTAIN, Field

HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_DOTS = "·•.・･‧∙⋅●。"
PERSON = re.compile(rf"^[^{HAN}A-Za-z]*([{HAN}][{HAN}{_DOTS}]*[{HAN}]|[A-Za-z][A-Za-z,.'-]{{3,}})")

_LEGAL_FORM = re.compile("(?:股份)?(?:有限)?(?:责任)?公司|个体工商户|个人独资|有限合伙|普通合伙")

NameMatch = Literal["same", "close", "incomparable", "unknown", "different"]
"""From best to worst. "close" allows for one rare or doubtful character; "unknown" has more."""


def tidy_name(name: str) -> str:
    """One spelling of the middle dot. The length stays the same."""
    return re.sub(rf"(?<=[{HAN}])[{_DOTS}](?=[{HAN}])", "·", name)


def typed(text: str) -> Field:
    """What someone typed, as a field with full confidence."""
    text = unicodedata.normalize("NFKC", text)
    return Field(text, (0, 0, 0, 0), (1.0,) * len(text))


def best_match(name: Field, candidates: Iterable[Field]) -> NameMatch:
    results = (name_match(name, candidate) for candidate in candidates)
    return min(results, key=get_args(NameMatch).index, default="unknown")


def name_match(first: Field, second: Field) -> NameMatch:
    """Compare two names. Only differences in reliably read characters make them "different"."""
    (one, one_sure), (other, other_sure) = _letters(first), _letters(second)
    if one == other:
        return "same" if one else "unknown"
    if not one or not other:
        return "unknown"
    if one.isascii() != other.isascii():
        return _across_scripts(*((second, first) if one.isascii() else (first, second)))
    if one.isascii() and _same_in_latin(first.value, second.value):
        return "same"
    short, long_name = sorted((one, other), key=len)
    if (
        len(short) >= 4
        and long_name.startswith(short)
        and _LEGAL_FORM.fullmatch(long_name[len(short) :])
    ):
        return "close"
    confirmed = first.confirmed or second.confirmed
    agreed = differing = clear = 0
    for change, i, j, k, m in difflib.SequenceMatcher(None, one, other, False).get_opcodes():
        if change == "equal":
            agreed += j - i
            continue
        differing += max(j - i, m - k)
        if j - i == m - k:
            clear += sum(all(pair) for pair in zip(one_sure[i:j], other_sure[k:m], strict=True))
        else:  # A rare character may vanish from a reading without trace, so one is excused.
            fewer, more = sorted((sum(one_sure[i:j]), sum(other_sure[k:m])))
            clear += fewer + max(0, more - min(j - i, m - k) - (not confirmed))
    long = min(len(one), len(other)) >= 8
    # Among many characters, a confident reading may have one wrong, until it is read again.
    if clear > (long and not confirmed):
        return "different"
    # No better picture would help with a rare character, so the typed one is taken on trust.
    rare = len(one) == len(other) and not all(map(_is_common, one + other))
    return "close" if differing <= 1 + long and agreed >= 2 - rare else "unknown"


def _letters(field: Field) -> tuple[str, list[bool]]:
    """Letters and digits only, each with whether it can be relied on."""
    kept = [
        (character.upper()[0], confidence >= CERTAIN and _is_common(character))
        for character, confidence in zip(field.value, field.confidences, strict=False)
        if character.isalnum()
    ]
    return "".join(character for character, _ in kept), [sure for _, sure in kept]


def _is_common(character: str) -> bool:
    """Outside GB 2312, the recogniser may not know a character, and gives a look-alike."""
    return bool(character.encode("gb2312", "ignore"))


def _across_scripts(chinese: Field, latin: Field) -> NameMatch:
    import pypinyin  # Slow to import, and needed only with passports.

    characters, sure = _letters(chinese)
    sounds = pypinyin.pinyin(list(characters), pypinyin.Style.NORMAL, heteronym=True)
    pattern = "".join(f"({'|'.join(map(re.escape, each))})" for each in sounds)
    letters, latin_sure = _letters(latin)
    orders = (letters[i:] + letters[:i] for i in range(len(letters)))
    if any(
        re.fullmatch(pattern.replace("v", "(v|y?u|ue)"), each, re.IGNORECASE) for each in orders
    ):
        return "same"
    # Only the mainland's passports must spell a name in pinyin.
    return "different" if latin.pinyin and all(sure + latin_sure) else "incomparable"


def _same_in_latin(first: str, second: str) -> bool:
    """In either order of surname and given names, or cut short by a machine-readable zone."""
    words = [re.findall(r"[A-Z]+", name.upper()) for name in (first, second)]
    orders = [{"".join(each[i:] + each[:i]) for i in range(len(each))} for each in words]
    return any(
        one == other or (min(len(one), len(other)) >= 22 and one[:22] == other[:22])
        for one in orders[0]
        for other in orders[1]
    )
