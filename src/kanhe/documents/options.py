"""How much of a page to read."""

import msgspec


class ReadingOptions(msgspec.Struct, frozen=True):
    scope: bool = True
    """Whether to read a licence's business scope, which is most of its text."""
    text: bool = False
    """Whether to read every line of a document of no known kind."""

    @property
    def cache_part(self) -> str:
        """Keeps the readings that these options give apart from others in the cache."""
        return "-no-scope" * (not self.scope) + "-text" * self.text
