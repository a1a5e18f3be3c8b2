"""Recognising one photograph or scan after its text was changed.

`signature_of` describes a page, the signature's marks find candidates in an index, and `compare`
decides. Licences of one layout share their print, so only what is particular to one picture counts.
"""

from kanhe.documents.same_photo.comparison import Match, compare, hash_distance
from kanhe.documents.same_photo.signature import Signature, signature_of

__all__ = ["Match", "Signature", "compare", "hash_distance", "signature_of"]
