"""The labelled diagram as SVG, for notebooks and downloads."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

from markupsafe import Markup

from dtree.i18n import _
from dtree.templates import render
from dtree.tree.export.layout import ELLIPSIS_OFFSET, MARGIN, PlacedNode, lay_out_diagram
from dtree.tree.export.nodes import Nodes, select_top_levels, to_single_line

_MAX_DISPLAY_WIDTH = 1200  # a wider file opens scaled down to this, and can be zoomed


@dataclass(frozen=True, repr=False)
class Diagram:
    """A laid-out tree. A notebook displays it as an image."""

    placed_nodes: list[PlacedNode]
    path: Sequence[int]

    @classmethod
    def from_nodes(
        cls,
        nodes: Nodes,
        path: Sequence[int] = (),
        *,
        max_depth: int | None = None,
        max_leaves: int | None = None,
    ) -> Self:
        """The top levels within the limits, and all of the highlighted `path` from the root."""
        expanded = select_top_levels(nodes, max_depth, max_leaves) | set(path)
        return cls(lay_out_diagram(nodes, expanded, path), path)

    @property
    def width(self) -> int:
        right_edges = [placed.x + placed.box.width for placed in self.placed_nodes]
        edges = [placed.edge for placed in self.placed_nodes if placed.edge]
        right_edges += [edge.label.x + edge.label.width for edge in edges if not edge.is_left]
        return round(max(right_edges) + MARGIN)

    @property
    def height(self) -> int:
        bottom_edges = [
            placed.y + placed.box.height + (ELLIPSIS_OFFSET if placed.is_collapsed else 0)
            for placed in self.placed_nodes
        ]
        return round(max(bottom_edges) + MARGIN)

    def render_markup(self) -> Markup:
        """Inline SVG in the page's text colour, which shrinks to fit its container."""
        return self._render_svg(self.width, is_file=False)

    def svg(self) -> str:
        """The text of an SVG file with a white background."""
        return str(self._render_svg(min(self.width, _MAX_DISPLAY_WIDTH), is_file=True))

    def save(self, path: str | PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".svg":
            raise ValueError(
                f"path must end in .svg, not {Path(path).name!r}: use export_figure for other formats"
            )
        Path(path).write_text(self.svg(), encoding="utf-8")

    def _render_svg(self, display_width: int, is_file: bool) -> Markup:
        root_title = to_single_line(self.placed_nodes[0].node.title)
        return render(
            "tree/export/diagram.svg",
            placed_nodes=self.placed_nodes,
            path=set(self.path),
            width=self.width,
            height=self.height,
            display_width=display_width,
            label=_("A decision tree that starts with: {question}", question=root_title),
            ellipsis_offset=ELLIPSIS_OFFSET,
            is_file=is_file,
        )

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Diagram of {len(self.placed_nodes)} nodes>"
