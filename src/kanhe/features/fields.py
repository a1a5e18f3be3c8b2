"""The fields that forgers change most. Two modalities have a feature for each group of them.

So the fusion can learn that a suspect line is also the field which a check disputes.
"""

FIELD_GROUPS = {
    "number": ("credit_code", "registration_number", "id_number", "licence_number"),
    "name": ("name",),
    "person": ("representative",),
    "capital": ("capital",),
    "date": ("established", "valid_from", "valid_until", "birth_date"),
    "address": ("address",),
}
NO_GROUP = -1
_NUMBERS = {field: n for n, fields in enumerate(FIELD_GROUPS.values()) for field in fields}


def group_of(field: str) -> int:
    """The field's place in `FIELD_GROUPS`, or `NO_GROUP`."""
    return _NUMBERS.get(field, NO_GROUP)
