"""One function for each kind of chart. Sizes are in inches."""

import itertools
import math
import textwrap

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from style import (
    COLOURS,
    SMALL_TYPE,
    Axes,
    Block,
    Point,
    add_legend,
    canvas,
    colour,
    medians,
    plain,
    readable_scale,
    short,
    whiskers,
)

# A heat map with more rows or columns has no room for a number in each cell.
MOST_NUMBERED_CELLS = 32
MOST_CELLS_IN_FULL_TYPE = 16
# The colours span at least this much on either side of the middle, so that noise does not look
# like structure.
LEAST_COLOUR_REACH = 0.12

MARKERS = "osD^v<>P*"
MOST_CURVE_TICKS = 10
# An axis turns logarithmic when its ends are further apart than these factors.
WIDEST_LINEAR_X = 16
WIDEST_LINEAR_Y = 20

LONGEST_BAR_LABEL = 34
GAP_BETWEEN_BAR_GROUPS = 0.7  # in bars


def heat_map_size(block: Block, numbered: bool) -> tuple[float, float]:
    """Cells shrink until the map fits the page's width."""
    rows, columns = len(block["series"]), len(block["x_values"])
    cell_width = min(0.62, 10.5 / columns) if numbered else 9 / max(rows, columns)
    cell_height = 0.75 * cell_width
    label_width = 0.07 * max(len(series["label"]) for series in block["series"])
    width = 1.7 + label_width + cell_width * columns
    height = 0.9 + cell_height * rows
    return max(2.8, width), max(1.6, height)


def heat_map_cells(block: Block, factor: float) -> list[list[float]]:
    cells = []
    for series in block["series"]:
        row = [factor * point["y"] if point else math.nan for point in series["points"]]
        missing = len(block["x_values"]) - len(row)
        cells.append(row + [math.nan] * missing)
    return cells


def colour_range(values: list[float]) -> tuple[float, float]:
    middle = (min(values) + max(values)) / 2
    low = min(*values, middle * (1 - LEAST_COLOUR_REACH))
    # The range must not be empty, even if every value is 0.
    high = max(*values, middle * (1 + LEAST_COLOUR_REACH), 1e-9)
    return low, high


def label_heat_map_axis(axis: Axes, labels: list[str], name: str) -> None:
    step = math.ceil(len(labels) / MOST_NUMBERED_CELLS)
    axis.set_ticks(range(0, len(labels), step), [plain(label) for label in labels[::step]])
    axis.set_label_text(name)


def number_cells(axes: Axes, cells: list[list[float]], lightest_dark_value: float) -> None:
    rows, columns = len(cells), len(cells[0])
    for row, column in itertools.product(range(rows), range(columns)):
        value = cells[row][column]
        if math.isnan(value):
            continue
        axes.text(
            column,
            row,
            short(value),
            ha="center",
            va="center",
            color="black" if value > lightest_dark_value else "white",
            size=9 if columns <= MOST_CELLS_IN_FULL_TYPE else 6.5,
            in_layout=False,
        )


def heat_map(block: Block) -> Figure:
    factor, title = readable_scale(block)
    cells = heat_map_cells(block, factor)
    numbered = max(len(cells), len(cells[0])) <= MOST_NUMBERED_CELLS
    figure, axes = canvas(block, *heat_map_size(block, numbered))
    low, high = colour_range([factor * value for value in medians(block)])
    image = axes.imshow(
        cells, cmap="cividis", vmin=low, vmax=high, aspect="auto", interpolation="none"
    )
    figure.colorbar(image, label=title, fraction=0.08)
    row_labels = [series["label"] for series in block["series"]]
    label_heat_map_axis(axes.xaxis, block["x_values"], block["x_axis"])
    label_heat_map_axis(axes.yaxis, row_labels, block["series_axis"])
    if numbered:
        number_cells(axes, cells, (low + high) / 2)
    return figure


def draw_lines(axes: Axes, block: Block, factor: float) -> None:
    for number, series in enumerate(block["series"]):
        points = [point for point in series["points"] if point]
        axes.errorbar(
            [point["x"] for point in points],
            [factor * point["y"] for point in points],
            whiskers(points, factor),
            label=plain(series["label"]),
            color=colour(number),
            marker=MARKERS[number % len(MARKERS)],
            markersize=3.5,
            linewidth=1.3,
            elinewidth=0.7,
        )


def draw_marks(axes: Axes, block: Block, factor: float) -> None:
    for mark in block["marks"]:
        point = block["series"][mark["series"]]["points"][mark["x"]]
        # The first point has no room on its left.
        offset = (24, 14) if mark["x"] == 0 else (-12, 14)
        axes.annotate(
            mark["label"],
            (point["x"], factor * point["y"]),
            offset,
            textcoords="offset points",
            ha="center",
            size=SMALL_TYPE,
            arrowprops={"arrowstyle": "-", "linewidth": 0.6},
        )


def labels_by_position(block: Block) -> dict[float, str]:
    labels = {}
    for series in block["series"]:
        for label, point in zip(block["x_values"], series["points"], strict=True):
            if point:
                labels[point["x"]] = label
    return labels


def label_curve_ticks(axes: Axes, labels: dict[float, str], logarithmic: bool) -> None:
    if logarithmic:
        axes.set_xscale("log")
        axes.minorticks_off()
    step = math.ceil(len(labels) / MOST_CURVE_TICKS)
    shown = sorted(labels)[::step]
    axes.set_xticks(
        shown,
        [plain(labels[tick]) for tick in shown],
        rotation=40 if logarithmic else 0,
        ha="right" if logarithmic else "center",
    )


def make_y_logarithmic(axes: Axes) -> None:
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.margins(y=0.15)


def spans(values: list[float], factor: float) -> bool:
    return min(values) > 0 and max(values) / min(values) > factor


def curve(block: Block) -> Figure:
    factor, title = readable_scale(block)
    has_legend = len(block["series"]) > 1
    figure, axes = canvas(block, 5.6 if has_legend else 5.2, 3.2)
    draw_lines(axes, block, factor)
    labels = labels_by_position(block)
    positions = sorted(labels)
    if block["ideal"]:
        axes.plot(positions, positions, "--", color="#888888", label="ideal")
    draw_marks(axes, block, factor)

    wide = spans(positions, WIDEST_LINEAR_X)
    # A chart with a title for x is drawn against a measured figure, and keeps numeric ticks.
    if not block["x_title"]:
        label_curve_ticks(axes, labels, wide)
    # The ideal line is straight only if both axes are logarithmic, or neither.
    keeps_ideal_straight = wide and block["ideal"] and min(medians(block)) > 0
    if spans(medians(block), WIDEST_LINEAR_Y) or keeps_ideal_straight:
        make_y_logarithmic(axes)
    else:
        axes.set_ylim(0, axes.get_ylim()[1] * 1.15)
    axes.set(xlabel=block["x_title"] or block["x_axis"], ylabel=title)
    axes.grid()
    add_legend(block, axes)
    return figure


def bar_group(block: Block, x: int) -> list[tuple[int, Point]]:
    """The points at one x value, each with the number of its series."""
    group = []
    for number, series in enumerate(block["series"]):
        points = series["points"]
        if x < len(points) and points[x]:
            group.append((number, points[x]))
    return group


def draw_bar(
    axes: Axes, place: float, point: Point, factor: float, series: int, label: str | None
) -> None:
    axes.barh(
        place,
        factor * point["y"],
        0.9,
        xerr=whiskers([point], factor),
        color=colour(series),
        # Once the colours are used up, hatching tells the series apart.
        hatch="//" * (series // len(COLOURS)),
        label=label,
        error_kw={"linewidth": 0.9},
    )
    axes.annotate(
        short(factor * point["y"]),
        (factor * point["high"], place),
        (3, 0),
        textcoords="offset points",
        va="center",
        size=SMALL_TYPE,
    )


def bar_label(label: str) -> str:
    # Given one long word, textwrap would leave nothing of it.
    if " " in label:
        return textwrap.shorten(plain(label), LONGEST_BAR_LABEL)
    return plain(label)[:LONGEST_BAR_LABEL]


def bars(block: Block) -> Figure:
    """Horizontal, because the names are long."""
    factor, title = readable_scale(block)
    groups = [bar_group(block, x) for x in range(len(block["x_values"]))]
    # A group without a result keeps one line, to say so.
    lines = [max(1, len(group)) for group in groups]
    legend_height = 1.0 + 0.2 * len(block["series"])
    bars_height = 0.9 + sum(0.12 + 0.17 * count for count in lines)
    figure, axes = canvas(block, 5.6, max(legend_height, bars_height))

    names_for_legend = {
        number: plain(series["label"]) or "-" for number, series in enumerate(block["series"])
    }
    middles = []
    top = 0.0
    for group, count in zip(groups, lines, strict=True):
        if not group:
            axes.text(0, top, "  no result", va="center", size=SMALL_TYPE, color="#555555")
        for line, (series, point) in enumerate(group):
            # Only a series's first bar gets its name, so that the legend has it once.
            name = names_for_legend.pop(series, None)
            draw_bar(axes, top + line, point, factor, series, name)
        middles.append(top + (count - 1) / 2)
        top += count + GAP_BETWEEN_BAR_GROUPS

    axes.set_yticks(middles, [bar_label(label) for label in block["x_values"]])
    axes.set(xlabel=title, ylabel=block["x_axis"], ylim=(top - 0.9, -0.8))
    axes.margins(x=0.14)
    axes.grid(axis="x")
    add_legend(block, axes)
    return figure


def hosts(block: Block) -> Figure:
    """A dot for each host, in rising order. Only the first and the last are named."""
    factor, title = readable_scale(block)
    figure, axes = canvas(block, 3.8, 2.4)
    values = [factor * value for value in medians(block)]
    axes.plot(values, ".", color=colour(0))
    for end, alignment, offset in [(0, "left", (0, -12)), (len(values) - 1, "right", (0, 7))]:
        axes.annotate(
            plain(block["x_values"][end]),
            (end, values[end]),
            offset,
            textcoords="offset points",
            ha=alignment,
            size=SMALL_TYPE,
        )
    axes.set(xlabel="hosts, in order", ylabel=title, xticks=[], ylim=(0, 1.2 * values[-1]))
    axes.grid()
    return figure


def draw_chart(block: Block) -> Figure:
    kinds = {"matrix": heat_map, "curve": curve, "bars": bars, "hosts": hosts}
    return kinds[block["kind"]](block)
