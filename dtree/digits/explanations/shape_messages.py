"""The messages for each shape feature. Findings are noun phrases that follow "it has"."""

from dataclasses import dataclass

from dtree.i18n import N_
from dtree.vision.shape_features import Band, Shape


@dataclass(frozen=True)
class CountMessages:
    """For a shape that is counted. {min_count} and {n} are at least 2."""

    question: str
    plural_question: str
    absent: str
    one: str
    only_one: str
    several: str


@dataclass(frozen=True)
class SizeMessages:
    """For a shape whose feature value is a length or an area."""

    question: str  # for a threshold between 0 and 1
    present: str
    large: str
    absent: str
    not_large: str
    min_large_value: int


COUNT_MESSAGES = {
    Shape.LOOPS: CountMessages(
        question=N_("Is there a closed loop {where}?"),
        plural_question=N_("Are there {min_count} or more closed loops {where}?"),
        absent=N_("no closed loop {where}"),
        one=N_("a closed loop {where}"),
        only_one=N_("only one closed loop {where}"),
        several=N_("{n} closed loops {where}"),
    ),
    Shape.ENDS: CountMessages(
        question=N_("Is there a loose end {where}?"),
        plural_question=N_("Are there {min_count} or more loose ends {where}?"),
        absent=N_("no loose end {where}"),
        one=N_("a loose end {where}"),
        only_one=N_("only one loose end {where}"),
        several=N_("{n} loose ends {where}"),
    ),
    Shape.FORKS: CountMessages(
        question=N_("Do lines meet or cross {where}?"),
        plural_question=N_("Do lines meet in {min_count} or more places {where}?"),
        absent=N_("no lines that meet {where}"),
        one=N_("lines that meet {where}"),
        only_one=N_("only one place {where} where lines meet"),
        several=N_("{n} places {where} where lines meet"),
    ),
}

_LINE = SizeMessages(
    question=N_("Is there any line {where}?"),
    present=N_("some line {where}"),
    large=N_("a lot of line {where}"),
    absent=N_("no line {where}"),
    not_large=N_("not much line {where}"),
    min_large_value=16,
)
_FLAT = SizeMessages(
    question=N_("Is there a flat stroke {where}?"),
    present=N_("a flat stroke {where}"),
    large=N_("a long flat stroke {where}"),
    absent=N_("no flat stroke {where}"),
    not_large=N_("no long flat stroke {where}"),
    min_large_value=13,
)
_UPRIGHT = SizeMessages(
    question=N_("Is there an upright stroke {where}?"),
    present=N_("an upright stroke {where}"),
    large=N_("a long upright stroke {where}"),
    absent=N_("no upright stroke {where}"),
    not_large=N_("no long upright stroke {where}"),
    min_large_value=13,
)
_SLANT = SizeMessages(
    question=N_("Is there a slant like {sign} {where}?"),
    present=N_("a slant like {sign} {where}"),
    large=N_("a long slant like {sign} {where}"),
    absent=N_("no slant like {sign} {where}"),
    not_large=N_("no long slant like {sign} {where}"),
    min_large_value=11,
)
_CURVE = SizeMessages(
    question=N_("Is there a curve like {sign} {where}?"),
    present=N_("a curve like {sign} {where}"),
    large=N_("a long curve like {sign} {where}"),
    absent=N_("no curve like {sign} {where}"),
    not_large=N_("no long curve like {sign} {where}"),
    min_large_value=11,
)
_CLOSED_LOOP = SizeMessages(
    question=N_("Is there any part of a closed loop {where}?"),
    present=N_("a closed loop {where}"),
    large=N_("a big closed loop {where}"),
    absent=N_("no closed loop {where}"),
    not_large=N_("no big closed loop {where}"),
    min_large_value=20,
)
_LOOP = SizeMessages(
    question=N_("Is there a loop {where}?"),
    present=N_("a loop {where}"),
    large=N_("a big loop {where}"),
    absent=N_("no loop {where}"),
    not_large=N_("no big loop {where}"),
    min_large_value=20,
)
_CONCAVITY = SizeMessages(
    question=N_("Is there a hollow {where} that opens {way}?"),
    present=N_("a hollow {where} that opens {way}"),
    large=N_("a big hollow {where} that opens {way}"),
    absent=N_("no hollow {where} that opens {way}"),
    not_large=N_("no big hollow {where} that opens {way}"),
    min_large_value=8,
)
SIZE_MESSAGES = {
    Shape.LINE: _LINE,
    Shape.FLAT: _FLAT,
    Shape.UPRIGHT: _UPRIGHT,
    Shape.LOOP_AREA: _CLOSED_LOOP,
    Shape.ENCLOSED: _LOOP,
    **dict.fromkeys((Shape.FALLING, Shape.RISING), _SLANT),
    **dict.fromkeys((Shape.BEND_RIGHT, Shape.BEND_DOWN, Shape.BEND_LEFT, Shape.BEND_UP), _CURVE),
    **dict.fromkeys((Shape.HOLLOW_RIGHT, Shape.HOLLOW_DOWN, Shape.HOLLOW_LEFT, Shape.HOLLOW_UP), _CONCAVITY),
}

# The value of {where}, by Band and then by Side. A feature of the whole glyph names no region.
REGIONS = {
    Band.WHOLE: ("", N_("on the left"), N_("down the middle"), N_("on the right")),
    Band.UPPER_HALF: (
        N_("in the upper half"),
        N_("at the upper left"),
        N_("above the centre"),
        N_("at the upper right"),
    ),
    Band.LOWER_HALF: (
        N_("in the lower half"),
        N_("at the lower left"),
        N_("below the centre"),
        N_("at the lower right"),
    ),
    Band.TOP: (N_("at the top"), N_("at the top left"), N_("at the top centre"), N_("at the top right")),
    Band.MIDDLE: (
        N_("halfway up"),
        N_("halfway up on the left"),
        N_("in the centre"),
        N_("halfway up on the right"),
    ),
    Band.BOTTOM: (
        N_("at the bottom"),
        N_("at the bottom left"),
        N_("at the bottom centre"),
        N_("at the bottom right"),
    ),
    Band.VERY_TOP: (
        N_("at the very top"),
        N_("at the very top left"),
        N_("at the very top centre"),
        N_("at the very top right"),
    ),
    Band.VERY_BOTTOM: (
        N_("at the very bottom"),
        N_("at the very bottom left"),
        N_("at the very bottom centre"),
        N_("at the very bottom right"),
    ),
}
# The value of {way}.
DIRECTIONS = {
    Shape.HOLLOW_RIGHT: N_("to the right"),
    Shape.HOLLOW_DOWN: N_("downward"),
    Shape.HOLLOW_LEFT: N_("to the left"),
    Shape.HOLLOW_UP: N_("upward"),
}
# The value of {sign}.
SYMBOLS = {
    Shape.FALLING: "╲",
    Shape.RISING: "╱",
    Shape.BEND_RIGHT: "⊃",
    Shape.BEND_DOWN: "∪",
    Shape.BEND_LEFT: "⊂",
    Shape.BEND_UP: "∩",
}
