"""What all pictures share: colours, the canvas, and how numbers and users' text are written."""

import itertools
import textwrap
import warnings
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

# A block of the page, as blocks.hpp and plot_data.hpp write it, and one point of a chart's series.
Block = dict[str, Any]
Point = dict[str, Any]
Axes = Any

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555", "#F0E442"]
SMALL_TYPE = 8
# Two pictures of this width stand side by side on the page.
HALF_PAGE_INCHES = 5.5
TITLE_LETTERS_AN_INCH = 11
LEGEND_ROWS = 14
# An axis's title does not name these.
BARE_UNITS = {"ratio", "count", "fraction", "score", "cost"}
TIME_UNITS = [(1.0, "s"), (1e3, "ms"), (1e6, "\N{MICRO SIGN}s")]

matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "numagauge",
        "pdf.fonttype": 42,
        "font.size": 9,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "#e2e2e2",
        "legend.frameon": False,
    }
)
# Text stays text in the page, where the reader's browser has the fonts.
warnings.filterwarnings("ignore", "Glyph .* missing")


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def plain(text: str) -> str:
    """Between dollar signs, matplotlib would read a user's file name as mathematics."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable.replace("$", r"\$")


def plain_lines(text: str, letters: int, most_lines: int) -> str:
    """What does not fit is cut from the middle, since long names often differ only at their end."""
    lines = textwrap.wrap(text, letters, break_on_hyphens=False)
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = ["\N{HORIZONTAL ELLIPSIS}" + text[1 - letters :]]
    return "\n".join(plain(line) for line in lines)


def ranges(ids: list[int]) -> str:
    """[0, 1, 2, 8] becomes "0-2, 8"."""
    pieces = []
    # Consecutive ids are equally far ahead of their positions in the list.
    numbered = enumerate(sorted(set(ids)))
    for _, run in itertools.groupby(numbered, lambda pair: pair[1] - pair[0]):
        members = [member for _, member in run]
        pieces.append(f"{members[0]}-{members[-1]}" if len(members) > 1 else str(members[0]))
    return ", ".join(pieces)


def short(value: float) -> str:
    """Three significant digits, or all of those before the point."""
    if value == 0:
        return "0"
    if round(abs(value), 1) >= 100:
        return f"{value:.0f}"
    return f"{value:#.3g}"


def medians(block: Block) -> list[float]:
    return [point["y"] for series in block["series"] for point in series["points"] if point]


def interval_of(point: Point) -> tuple[float, float]:
    """Without an interval, both ends are the median."""
    if "low" not in point:
        return point["y"], point["y"]
    return point["low"], point["high"]


class Extent(NamedTuple):
    least: float
    greatest: float


def extent(block: Block) -> Extent:
    """What the chart's scale must span: its own figures, or those of all that share the scale."""
    if "extent" in block:
        return Extent(*block["extent"])
    points = [point for series in block["series"] for point in series["points"] if point]
    if block.get("kind") == "matrix":
        # A heat map draws no whiskers.
        return Extent(min(medians(block)), max(medians(block)))
    return Extent(min(medians(block)), max(interval_of(point)[1] for point in points))


def readable_scale(block: Block) -> tuple[float, str]:
    """The factor that makes the figures readable, and the title of their axis."""
    factor, unit = 1.0, block["unit"]
    if unit == "s":
        largest = extent(block).greatest
        fitting = (choice for choice in TIME_UNITS if largest * choice[0] >= 1)
        factor, unit = next(fitting, TIME_UNITS[-1])
    name = block["metric"].replace("_", " ").replace("numa", "NUMA")
    return factor, name if unit in BARE_UNITS else f"{name} ({unit})"


def canvas(block: Block, width_inches: float, height_inches: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width_inches, height_inches), constrained_layout=True)
    axes = figure.subplots()
    title = textwrap.fill(plain(block.get("title", "")), int(width_inches * TITLE_LETTERS_AN_INCH))
    axes.set_title(title, loc="left")
    return figure, axes


def add_legend(block: Block, axes: Axes) -> None:
    count = len(block["series"])
    if count > 1:
        columns = 1 + count // LEGEND_ROWS
        axes.legend(
            title=block["series_axis"], loc="upper left", bbox_to_anchor=(1, 1), ncol=columns
        )


def whiskers(points: list[Point], factor: float) -> list[list[float]]:
    """How far each interval reaches below and above its median."""
    below = [factor * (point["y"] - interval_of(point)[0]) for point in points]
    above = [factor * (interval_of(point)[1] - point["y"]) for point in points]
    return [below, above]
