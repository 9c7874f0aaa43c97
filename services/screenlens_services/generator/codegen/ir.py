"""The intermediate representation (IR) from which every target is written.

Each stage of `pipeline.build_plan` fills in some fields. Lengths are in image pixels for HTML, and
in dp for Android targets.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from screenlens_services.core.boxes import Insets, PixelBox
from screenlens_services.imaging.pixels import Pixels

Colour = tuple[int, int, int]
Flow = Literal["row", "column", "stack", "grid"]
Align = Literal["start", "center", "end"]
Role = Literal[
    "box", "text", "picture", "divider", "button", "field", "entry", "select", "choice",
    "checkbox", "radio", "switch", "slider",
]  # fmt: skip
"""A `field` is the frame around an `entry` or a `select`. A `choice` contains an indicator (one of
`INDICATOR_ROLES`) and its caption."""

INDICATOR_ROLES = ("checkbox", "radio", "switch")
OPPOSITE_ALIGNMENTS: dict[Align, Align] = {"start": "end", "center": "center", "end": "start"}


@dataclass(eq=False)
class ImageAsset:
    """An image that the generated code refers to."""

    pixels: Pixels
    """Shape (height, width, 3) for RGB or (height, width, 4) for RGBA, uint8."""
    stem: str
    """The prefix of `file_name`, such as "icon"."""
    file_name: str = ""
    """Set by `encode_image_assets`."""

    @property
    def is_opaque(self) -> bool:
        return bool(self.pixels.shape[2] == 3)


@dataclass
class Surface:
    """The background, border and corner radius of a view."""

    fill: Colour | None = None
    image: ImageAsset | None = None
    border: Colour | None = None
    border_width: int = 0
    bottom_border_only: bool = False
    """Whether the border is only an underline, as on a Material text field."""
    radius: int = 0

    @property
    def is_painted(self) -> bool:
        """Whether it has a fill, an image or a border."""
        return bool(self.fill or self.image or self.border)

    @property
    def borders(self) -> Insets:
        """The width of the border on each side."""
        width = self.border_width
        return (
            Insets(bottom=width) if self.bottom_border_only else Insets(width, width, width, width)
        )


@dataclass
class Typography:
    """The colour, size and layout of a view's text."""

    colour: Colour
    size: float
    glyph_box: PixelBox
    """The tight bounding box of the glyphs."""
    weight: float = 0
    """The glyphs' area relative to the threshold for bold: 1 or more is bold."""
    align: Align = "start"
    underlined: bool = False
    line_count: int = 1
    line_height: int = 0

    @property
    def bold(self) -> bool:
        return bool(self.weight >= 1)


@dataclass
class InlineLink:
    """A link inside a view's text."""

    text: str
    box: PixelBox
    colour: Colour | None = None


@dataclass
class Spacing:
    """How a view is sized and positioned in its parent, and how it spaces its children.

    Attributes:
        width: "hug" takes the content's width, "fixed" the box's, and "fill" the parent's.
        margin: The space outside the border.
        align: The alignment on the parent's cross axis; horizontal in a stack.
        has_auto_margin: Whether the parent's free space is inserted before this view.
        rigid: Whether it neither shrinks nor wraps its text.
        percent_base_width: The parent's content width if horizontal margins are percentages of it,
            and otherwise 0.
        padding: The space inside the border.
        gap: The space between children.
        row_gap: The space between the rows of a grid.
        min_width: The minimum width, or 0.
        min_height: The minimum height, or 0.
        centred: Whether the children are centred on the main axis.
        is_shrunk: Whether a narrow screen gives it less than its box's width.
        max_width_fraction: Its maximum width as a fraction of its row, or 0 for no limit.
        wraps: Whether this row wraps onto more lines on a narrow screen.
    """

    width: Literal["hug", "fixed", "fill"] = "fixed"
    margin: Insets = field(default_factory=Insets)
    align: Align = "start"
    has_auto_margin: bool = False
    rigid: bool = False
    percent_base_width: int = 0
    padding: Insets = field(default_factory=Insets)
    gap: int = 0
    row_gap: int = 0
    min_width: int = 0
    min_height: int = 0
    centred: bool = False
    is_shrunk: bool = False
    max_width_fraction: float = 0
    wraps: bool = False


@dataclass(eq=False)
class IrView:
    """A node of the IR. Views are mutable, and are compared and hashed by identity.

    Attributes:
        role: The type of widget to generate.
        kind: The detected element's kind, or "" if the view was not detected.
        box: Its bounds, relative to the screen.
        flow: How its children are arranged.
        children: Its children, in painting order.
        text: Its text, or an image's alt text.
        links: The links inside `text`.
        repeated: Whether it is an item of a list or a grid.
        columns: A grid's number of columns.
        surface: Its background and border. An indicator's or slider's fill is its accent colour.
        typography: The style of `text`.
        value: 1 for a checked indicator, or a slider's position from 0 to 1.
        states: Those of `STATES` that its element, or the control that it is the input of, has.
            None if they are unknown.
        has_visible_states: Whether `states` is known beyond `interactive`.
        spacing: Its size and position in its parent.
        prototype: The corresponding view in the first of its list's similar items.
    """

    role: Role
    kind: str
    box: PixelBox
    flow: Flow = "column"
    children: list["IrView"] = field(default_factory=list)
    text: str = ""
    links: list[InlineLink] = field(default_factory=list)
    repeated: bool = False
    columns: int = 0
    surface: Surface = field(default_factory=Surface)
    typography: Typography | None = None
    value: float = 0
    states: frozenset[str] | None = None
    has_visible_states: bool = False
    spacing: Spacing = field(default_factory=Spacing)
    prototype: "IrView | None" = None

    def walk(self) -> Iterator["IrView"]:
        """Yield this view and its descendants in painting order (pre-order)."""
        stack = [self]
        while stack:
            yield (view := stack.pop())
            stack += reversed(view.children)

    def has_state(self, state: str) -> bool:
        """Return whether the view is known to have `state`."""
        return state in (self.states or ())

    @property
    def is_group(self) -> bool:
        """Whether it only arranges its children: it has no kind and paints nothing."""
        return self.role == "box" and not self.kind and not self.surface.is_painted

    @property
    def is_clickable(self) -> bool:
        """Whether it is a button, or an interactive container such as a list item."""
        return self.role == "button" or (self.role == "box" and self.has_state("interactive"))

    @property
    def is_list(self) -> bool:
        """Whether it is a row, column or grid with at least two repeated items."""
        return self.flow != "stack" and sum(child.repeated for child in self.children) > 1

    @property
    def is_text_area(self) -> bool:
        """Whether this entry is high enough for several lines of text."""
        typography = (self.children or [self])[0].typography
        return typography is not None and self.box.height > 2 * typography.size

    def split_text_runs(self) -> list[tuple[str, InlineLink | None]]:
        """Split `text` into (text, link) runs, where link is None for ordinary text."""
        runs: list[tuple[str, InlineLink | None]] = []
        remainder = self.text
        for link in self.links:
            if link.text in remainder:
                before, link_text, remainder = remainder.partition(link.text)
                runs += [(before, None), (link_text, link)]
        return [run for run in (*runs, (remainder, None)) if run[0]]


def to_hex(colour: Colour) -> str:
    """Format `colour` as `#rrggbb`."""
    return "#" + bytes(colour).hex()


def create_group(flow: Flow, children: list[IrView]) -> IrView:
    """Create an unpainted view around `children`, whose box is the union of theirs."""
    return IrView("box", "", PixelBox.from_union(child.box for child in children), flow, children)


def split_into_rows(grid: IrView) -> None:
    """Convert `grid`, in place, to a column of rows."""
    cells, column_count = grid.children, grid.columns
    rows = [cells[start : start + column_count] for start in range(0, len(cells), column_count)]
    grid.flow, grid.columns = "column", 0
    grid.children = [create_group("row", row) if len(row) > 1 else row[0] for row in rows]
