"""The figures' common look. Margins are set in inches, because automatic layout doubles the drawing time."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import matplotlib.backends.backend_pdf
import matplotlib.backends.backend_svg
import numpy as np
from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

# Embedding a font in a PDF would spend half of a figure's time on layout tables that a PDF never reads.
getattr(subset.Options, "_drop_tables_default", []).extend(["GSUB", "GPOS", "GDEF", "MATH", "kern"])

# Okabe and Ito's colour-blind-safe palette. The last is wine, since grey is kept for lines of reference.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255")
GREY = "#8C8C8C"
WIDTH = 7.5
# Any of these that is installed draws the Chinese, Japanese and Korean characters, which matplotlib's font lacks.
FURTHER_FONTS = {
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Micro Hei", "Droid Sans Fallback"),
    *("Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
}
STYLE: Any = {
    "text.parse_math": False,
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.family": ["sans-serif", *sorted(FURTHER_FONTS & set(fontManager.get_font_names()))],
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # A fixed height spares matplotlib from measuring every tick label to place the title.
    "axes.titley": 1.0,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "svg.fonttype": "none",
    "svg.hashsalt": "hwad",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def short(name: str, most: int = 48) -> str:
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def title(name: str) -> str:
    return textwrap.fill(short(name, 54), 28)


def label_room(labels: Sequence[str]) -> float:
    return 0.2 + 0.068 * max(map(len, labels), default=0)


def panels(
    count: int,
    columns: int = 4,
    height: float | None = None,
    left: float = 0.55,
    bottom: float = 0.5,
    widest: float = 2.6,
    right: float = 0.15,
) -> tuple[Figure, list[Any]]:
    """Panels in rows, each with `left` and `bottom` inches for its labels. They are square without a `height`."""
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    width = max(1.2, min(widest, (WIDTH - right) / columns - left))
    height, top = height or width, 0.4
    size = columns * (width + left) + right, rows * (height + bottom + top) + 0.08
    figure, axes = Figure(size), []
    for index in range(count):
        row, column = divmod(index, columns)
        x, y = column * (width + left) + left, (rows - 1 - row) * (height + bottom + top) + bottom + 0.08
        axes.append(figure.add_axes((x / size[0], y / size[1], width / size[0], height / size[1])))
    return figure, axes


def overlay(labels: Sequence[str], width: float = 2.9, height: float = 2.9) -> tuple[Figure, Any]:
    """One panel, with room on its right for a legend of these labels."""
    size = 0.7 + width + 0.45 + label_room([short(label, 56) for label in labels]), height + 0.7
    figure = Figure(size)
    return figure, figure.add_axes((0.7 / size[0], 0.55 / size[1], width / size[0], height / size[1]))


def legend_beside(axis: Any, lines: Sequence[Any], labels: Sequence[str]) -> None:
    # matplotlib leaves out a label that begins with an underscore.
    texts = [f" {short(label, 56)}" for label in labels]
    axis.legend(
        lines, texts, loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0, handletextpad=0.3, fontsize=8
    )


def unit_square(axis: Any, x_label: str, y_label: str, name: str = "") -> None:
    axis.plot([0, 1], [0, 1], color=GREY, linewidth=0.7, linestyle="--")
    axis.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    axis.set(xlabel=x_label, ylabel=y_label, title=title(name))


def listing(labels: Sequence[Sequence[str]], columns: int = 2, right: float = 0.15) -> tuple[Figure, list[Any]]:
    """Panels with a labelled row for each item, from the top down."""
    labels = [[short(label, 56) for label in each] for each in labels]
    room = max(label_room(each) for each in labels)
    figure, axes = panels(
        len(labels), columns if room < 2.4 else 1, 0.3 + 0.17 * max(map(len, labels)), room, widest=4.2, right=right
    )
    for axis, each in zip(axes, labels, strict=True):
        axis.set_yticks(np.arange(len(each)), each)
        axis.set_ylim(len(each) - 0.4, -0.6)
        axis.locator_params(axis="x", nbins=4)
    return figure, axes


def same_range(axes: Sequence[Any], direction: str) -> None:
    """So that the panels can be compared by eye."""
    ends = [getattr(axis, f"get_{direction}lim")() for axis in axes]
    for axis in axes:
        axis.set(**{f"{direction}lim": (np.min(ends), np.max(ends))})


def _write_below(figure: Figure, text: str) -> None:
    """On a strip that is added under the panels."""
    lines = textwrap.wrap(text, int(figure.get_figwidth() * 17))
    height, strip = figure.get_figheight(), 0.125 * len(lines)
    figure.set_figheight(height + strip)
    for axis in figure.axes:
        x, y, width, tall = axis.get_position().bounds
        axis.set_position((x, (y * height + strip) / (height + strip), width, tall * height / (height + strip)))
    figure.text(0.995, 0.02 / height, "\n".join(lines), ha="right", va="bottom", color=COLOURS[1], fontsize=7)


def render(draw: Callable[[], Figure], formats: Sequence[str], stamp: str) -> tuple[list[bytes], float]:
    """The figure in each format, and its width in inches."""
    files = []
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        figure = draw()
        if stamp:
            _write_below(figure, stamp)
        for name in formats:
            figure.savefig(buffer := io.BytesIO(), format=name)
            files.append(buffer.getvalue())
    return files, figure.get_figwidth()
