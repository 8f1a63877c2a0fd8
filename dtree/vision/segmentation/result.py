"""The types that segmentation takes and returns. A result is small and immutable, so it can be cached."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from PIL import Image

from dtree.vision.skeleton import Skeleton
from dtree.vision.strokes import Strokes

# The negative log-probability that a skeleton is one digit: 0 if it certainly is, 2.3 or more if it is not.
CostFunction = Callable[[Skeleton], float]


class Sign(StrEnum):
    """A character that is classified by its size and position, not by a tree."""

    POINT = "."
    COMMA = ","
    MINUS = "-"
    SPACE = " "
    UNREADABLE = "?"


Line = tuple[Skeleton | Sign, ...]
Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True, eq=False)
class Cell:
    """A number and its position in the table."""

    tokens: Line
    row: int
    column: int
    box: Box  # in the drawing's coordinates, or in pixels of the upright image
    page: int = 0


@dataclass(frozen=True, eq=False)
class ImagePreview:
    thumbnail: Image.Image  # of the original
    ink: Image.Image  # on white: the ink that was read in black, and the ignored ink in gray
    size: tuple[int, int]  # of the original
    jpeg: bytes | None = None  # a large copy, kept only for a table


@dataclass(frozen=True, eq=False)
class Segmentation:
    lines: tuple[Line, ...] = ()  # in reading order
    strokes: Mapping[Skeleton, Strokes] = field(default_factory=dict)  # empty for an image
    ignored_stroke_indices: tuple[int, ...] = ()  # the strokes that belong to no line
    previews: tuple[ImagePreview, ...] = ()  # one for each page of an image
    has_no_number: bool = False  # the image is not blank, but holds no handwritten number
    cells: tuple[Cell, ...] = ()  # those that are not blank, row by row
    column_count: int = 0

    @property
    def preview(self) -> ImagePreview | None:
        """The first page, or None for a drawing."""
        return self.previews[0] if self.previews else None

    @property
    def row_count(self) -> int:
        return self.cells[-1].row + 1 if self.cells else 0

    @property
    def is_table(self) -> bool:
        return self.row_count > 1 or self.column_count > 2

    @property
    def skeletons(self) -> list[Skeleton]:
        return [token for line in self.lines for token in line if isinstance(token, Skeleton)]

    def format_lines(self, texts: Mapping[Skeleton, str]) -> list[str]:
        return [format_tokens(line, texts) for line in self.lines]


def format_tokens(tokens: Line, texts: Mapping[Skeleton, str]) -> str:
    return "".join(texts[token] if isinstance(token, Skeleton) else token for token in tokens)
