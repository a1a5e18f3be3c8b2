"""Other people's text, made safe to show."""


def printable(text: str) -> str:
    """Control characters could drive a terminal or forge a line in a log."""
    return "".join(character if character.isprintable() else " " for character in text)
