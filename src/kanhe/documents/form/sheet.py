"""Where the parts of a certificate should be, judged from its title and its labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from kanhe.documents.form.seal import Seal
from kanhe.documents.geometry import Strip, overlap
from kanhe.documents.reading.page_text import Line, PageText


@dataclass(frozen=True)
class Sheet:
    """The text block of a form, in the frame of `PageText`. The title is centred above it."""

    page_text: PageText
    title: Line | None
    left: float
    width: float
    top: float
    """The middle of the title."""
    bottom: float
    """The middle of the lowest label."""

    @classmethod
    def of(cls, page_text: PageText, title: Line | None, labels: Sequence[Line]) -> Self:
        labels, height = labels or page_text.skimmed, page_text.usual_height
        left = min(each.left for each in labels)
        long = [each.right for each in page_text.lines if each.strip.width > 4 * each.height]
        centre = (title.left + title.right) / 2 if title else (left + max(long, default=left)) / 2
        top = title.middle if title else min(each.middle for each in labels) - 6 * height
        width = max(2 * (centre - left), 14 * height)
        return cls(
            page_text, title, centre - width / 2, width, top, max(each.middle for each in labels)
        )

    def area(self, left: float, top: float, right: float, bottom: float) -> Strip:
        """Across, in shares of the width from the block's left edge. Down, as `Line.middle`."""
        centre = self.page_text.frame.at(
            self.left + (left + right) / 2 * self.width, (top + bottom) / 2
        )
        return Strip(
            *centre, (right - left) * self.width, max(bottom - top, 1), self.page_text.angle
        )

    def share_in_picture(self, area: Strip) -> float:
        height, width = self.page_text.pixels.shape[:2]
        return overlap(area.box, (0, 0, width, height))

    def seal_area(self, office: Line | None) -> Strip:
        """The seal is stamped beside the label `office`, or else somewhere at the lower right."""
        if office:
            across = (office.left - self.left) / self.width
            reach = 0.3 * self.width
            return self.area(
                across - 0.1, office.middle - reach, max(1.2, across + 0.65), office.middle + reach
            )
        right = max(each.right for each in self.page_text.lines)
        bottom = self.bottom + 0.9 * self.width
        return self.area(
            0.4,
            max(self.bottom - 0.45 * self.width, self.top + 0.08 * self.width),
            max(1.2, (right - self.left) / self.width),
            bottom,
        )

    def is_place_of_seal(self, seal: Seal, office: Line | None) -> bool:
        x, y = self.page_text.frame.locate(seal.centre.real, seal.centre.imag)
        if office:
            return x > office.left and abs(y - office.middle) < 0.06 * self.width + abs(seal.radius)
        # With no label beside it, a black ring may be a chance pattern in the text.
        low = y > self.bottom - (0.3 if seal.red else 0.2) * self.width
        return low and x > self.left + (0.68 if seal.red else 0.75) * self.width

    def seal_place(self, office: Line | None) -> Strip:
        """The part of `seal_area` that a seal cannot miss."""
        if office is None:
            return self.area(0.6, self.bottom, 0.9, self.bottom + 0.6 * self.width)
        across, reach = (office.left - self.left) / self.width, 0.07 * self.width
        right = max(across + 0.2, 0.97)
        return self.area(across, office.middle - reach, right, office.middle + reach)
