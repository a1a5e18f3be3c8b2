"""The printed form of a licence, apart from its text: the emblem, the border and the seal."""
