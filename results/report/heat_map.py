"""A matrix as a heat map, with each cell's figure and uncertainty where there is room for them."""

import math
from collections.abc import Iterator

from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from style import Axes, Block, Point, canvas, extent, plain, readable_scale, short

# A heat map with more rows or columns has no room for a number in each cell.
MOST_NUMBERED_CELLS = 32
# Narrower cells have smaller type, and no room for their intervals.
ROOMY_CELL_INCHES = 0.55
# Numbers are white up to this point of the way from dark to light. It lies off the middle, where
# all the cells of a flat matrix are.
WHITE_UP_TO = 0.55
# The colours span at least this much on either side of the middle, so that noise does not look
# like structure.
LEAST_COLOUR_REACH = 0.12
UNSURE_COLOUR = "#E3261C"


def is_numbered(block: Block) -> bool:
    return max(len(block["series"]), len(block["x_values"])) <= MOST_NUMBERED_CELLS


def label_inches(block: Block) -> float:
    return 0.07 * max(len(series["label"]) for series in block["series"])


def cell_inches(block: Block) -> float:
    """A cell's width. Cells shrink until the map fits the page."""
    rows, columns = len(block["series"]), len(block["x_values"])
    if not is_numbered(block):
        return 9 / max(rows, columns)
    return min(0.62, (9.6 - label_inches(block)) / columns)


def size_in_inches(block: Block) -> tuple[float, float]:
    width = 1.7 + label_inches(block) + cell_inches(block) * len(block["x_values"])
    height = 0.9 + min(0.75 * cell_inches(block), 0.38) * len(block["series"])
    return max(2.8, width), max(1.6, height)


def measured_cells(block: Block) -> Iterator[tuple[int, int, Point]]:
    for row, series in enumerate(block["series"]):
        for column, point in enumerate(series["points"]):
            if point:
                yield row, column, point


def colour_range(least: float, greatest: float) -> tuple[float, float]:
    middle = (least + greatest) / 2
    low = min(least, middle * (1 - LEAST_COLOUR_REACH))
    # The range must not be empty, even if every value is 0.
    high = max(greatest, middle * (1 + LEAST_COLOUR_REACH), 1e-9)
    return low, high


def label_axis(axis: Axes, labels: list[str], name: str) -> None:
    step = math.ceil(len(labels) / MOST_NUMBERED_CELLS)
    axis.set_ticks(range(0, len(labels), step), [plain(label) for label in labels[::step]])
    axis.set_label_text(name)


def as_percent(reach: float) -> str:
    return f"\N{PLUS-MINUS SIGN}{100 * reach:.{1 if reach < 0.1 else 0}f}%"


def number_cells(axes: Axes, block: Block, factor: float, low: float, high: float) -> None:
    roomy = cell_inches(block) >= ROOMY_CELL_INCHES
    for row, column, point in measured_cells(block):
        value = factor * point["y"]
        lightness = (high - value if block["lower_is_better"] else value - low) / (high - low)
        is_light = lightness > WHITE_UP_TO
        look = {"ha": "center", "va": "center", "color": "black" if is_light else "white"}
        with_interval = roomy and "reach" in point
        line = row - 0.14 if with_interval else row
        axes.text(column, line, short(value), size=9 if roomy else 6.5, in_layout=False, **look)
        if with_interval:
            interval = as_percent(point["reach"])
            axes.text(column, row + 0.26, interval, size=6.5, in_layout=False, **look)


def mark_unsure_cells(axes: Axes, block: Block) -> None:
    # A tiny cell needs a larger share of it painted, or the mark would not be seen.
    side = 0.35 if is_numbered(block) else 0.8
    corners = []
    for row, column, point in measured_cells(block):
        if point.get("unsure"):
            right, top = column + 0.5, row - 0.5
            corners.append([(right, top), (right - side, top), (right, top + side)])
    # Thousands of shapes would swell the page, which one picture of them does not.
    many = len(corners) > MOST_NUMBERED_CELLS**2
    axes.add_collection(
        PolyCollection(corners, facecolors=UNSURE_COLOUR, linewidths=0, rasterized=many)
    )


def heat_map(block: Block) -> Figure:
    factor, title = readable_scale(block)
    cells = [[math.nan] * len(block["x_values"]) for _ in block["series"]]
    for row, column, point in measured_cells(block):
        cells[row][column] = factor * point["y"]
    figure, axes = canvas(block, *size_in_inches(block))
    low, high = colour_range(*(factor * end for end in extent(block)))
    # Dark is slow on every map, whether it shows a latency or a bandwidth.
    colours = "cividis_r" if block["lower_is_better"] else "cividis"
    image = axes.imshow(
        cells, cmap=colours, vmin=low, vmax=high, aspect="auto", interpolation="none"
    )
    figure.colorbar(image, label=title, fraction=0.08, pad=0.02, aspect=7 * figure.get_figheight())
    label_axis(axes.xaxis, block["x_values"], block["x_axis"])
    label_axis(axes.yaxis, [series["label"] for series in block["series"]], block["series_axis"])
    mark_unsure_cells(axes, block)
    if is_numbered(block):
        number_cells(axes, block, factor, low, high)
    return figure
