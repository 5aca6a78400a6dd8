"""One function for each kind of chart. Sizes are in inches."""

import math

from heat_map import heat_map
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from style import (
    COLOURS,
    HALF_PAGE_INCHES,
    SMALL_TYPE,
    Axes,
    Block,
    Point,
    add_legend,
    canvas,
    colour,
    extent,
    interval_of,
    medians,
    plain,
    plain_lines,
    readable_scale,
    short,
    whiskers,
)

MARKERS = "osD^v<>P*"
MOST_CURVE_TICKS = 10
LONGEST_UPRIGHT_TICK = 2
# An axis turns logarithmic when its ends are further apart than these factors.
WIDEST_LINEAR_X = 16
WIDEST_LINEAR_Y = 20
# A logarithmic axis that spans more than this factor is labelled at the powers of ten alone.
WIDEST_Y_WITH_FINE_TICKS = 300

LETTERS_IN_BAR_LABEL_LINE = 30
MOST_BAR_LABEL_LINES = 3
GAP_BETWEEN_BAR_GROUPS = 0.7  # in bars
ROOM_FOR_BAR_NUMBERS = 1.17  # times the longest bar

OUTCOME_COLOURS = {"better": "#009E73", "worse": "#D55E00"}
UNDECIDED_COLOUR = "#888888"
# The axis of changes spans at least so many percent each way, so that noise looks small.
LEAST_CHANGE_SHOWN = 10


def draw_lines(axes: Axes, block: Block, factor: float) -> None:
    for number, series in enumerate(block["series"]):
        points = [point for point in series["points"] if point]
        axes.errorbar(
            [point["x"] for point in points],
            [factor * point["y"] for point in points],
            whiskers(points, factor),
            label=plain(series["label"]) + ("" if points else " (no result)"),
            color=colour(number),
            marker=MARKERS[number % len(MARKERS)],
            markersize=3.5,
            linewidth=1.3,
            elinewidth=0.7,
        )
        for knee in filter(lambda point: point.get("knee"), points):
            place = knee["x"], factor * knee["y"]
            axes.plot(*place, "o", markersize=11, fillstyle="none", color=colour(number))


def draw_marks(axes: Axes, block: Block, factor: float) -> None:
    # Curves that do the same at the same place would write their labels over each other.
    distinct = {(mark["x"], mark["label"]): mark for mark in block["marks"]}
    for mark in distinct.values():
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
    slanted = logarithmic and any(len(labels[tick]) > LONGEST_UPRIGHT_TICK for tick in shown)
    axes.set_xticks(
        shown,
        [plain(labels[tick]) for tick in shown],
        rotation=40 if slanted else 0,
        ha="right" if slanted else "center",
    )


def make_y_logarithmic(axes: Axes, values: list[float]) -> None:
    axes.set_yscale("log")
    steps = (1,) if spans(values, WIDEST_Y_WITH_FINE_TICKS) else (1, 2, 5)
    axes.yaxis.set_major_locator(LogLocator(subs=steps))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.margins(y=0.15)


def spans(values: list[float], factor: float) -> bool:
    return min(values) > 0 and max(values) / min(values) > factor


def curve(block: Block) -> Figure:
    factor, title = readable_scale(block)
    has_legend = len(block["series"]) > 1
    figure, axes = canvas(block, HALF_PAGE_INCHES if has_legend else 5.2, 3.2)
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
        make_y_logarithmic(axes, medians(block))
    else:
        top = max(axes.get_ylim()[1], factor * extent(block).greatest)
        axes.set_ylim(0, 1.15 * top)
    if block["x_title"]:
        axes.set_xlim(left=0)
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
        xerr=whiskers([point], factor) if "low" in point else None,
        color=colour(series),
        # Once the colours are used up, hatching tells the series apart.
        hatch="//" * (series // len(COLOURS)),
        label=label,
        error_kw={"linewidth": 0.9},
    )
    axes.annotate(
        short(factor * point["y"]),
        (factor * interval_of(point)[1], place),
        (3, 0),
        textcoords="offset points",
        va="center",
        size=SMALL_TYPE,
    )


def bar_label(label: str, letters: int = LETTERS_IN_BAR_LABEL_LINE) -> str:
    return plain_lines(label, letters, MOST_BAR_LABEL_LINES)


def bars(block: Block) -> Figure:
    """Horizontal, because the names are long."""
    factor, title = readable_scale(block)
    labels = [bar_label(label) for label in block["x_values"]]
    groups = [bar_group(block, x) for x in range(len(labels))]
    # A group is as high as its label, so that one without a result has a line to say so.
    lines = [
        max(len(group), 1 + label.count("\n")) for group, label in zip(groups, labels, strict=True)
    ]
    legend_height = 1.0 + 0.2 * len(block["series"])
    bars_height = 0.9 + sum(0.12 + 0.17 * count for count in lines)
    figure, axes = canvas(block, HALF_PAGE_INCHES, max(legend_height, bars_height))

    names_for_legend = {
        number: plain(series["label"]) or "-" for number, series in enumerate(block["series"])
    }
    middles = []
    top = 0.0
    for group, count in zip(groups, lines, strict=True):
        middle = top + (count - 1) / 2
        if not group:
            axes.text(0, middle, "  no result", va="center", size=SMALL_TYPE, color="#555555")
        for line, (series, point) in enumerate(group):
            # Only a series's first bar gets its name, so that the legend has it once.
            name = names_for_legend.pop(series, None)
            draw_bar(axes, middle - (len(group) - 1) / 2 + line, point, factor, series, name)
        middles.append(middle)
        top += count + GAP_BETWEEN_BAR_GROUPS

    axes.set_yticks(middles, labels)
    axes.set(xlabel=title, ylabel=block["x_axis"], ylim=(top - 0.9, -0.8))
    axes.set_xlim(0, ROOM_FOR_BAR_NUMBERS * factor * extent(block).greatest or 1)
    axes.grid(axis="x")
    add_legend(block, axes)
    return figure


def hosts(block: Block) -> Figure:
    """A dot for each host, in rising order. Only the first and the last are named."""
    factor, title = readable_scale(block)
    figure, axes = canvas(block, 3.6, 2.4)
    values = [factor * value for value in medians(block)]
    reaches = whiskers(block["series"][0]["points"], factor)
    axes.errorbar(range(len(values)), values, reaches, fmt=".", color=colour(0), elinewidth=0.5)
    for end, alignment, offset in [(0, "left", (0, -12)), (len(values) - 1, "right", (0, 7))]:
        axes.annotate(
            plain_lines(block["x_values"][end], LETTERS_IN_BAR_LABEL_LINE, 1),
            (end, values[end]),
            offset,
            textcoords="offset points",
            ha=alignment,
            size=SMALL_TYPE,
        )
    axes.set(xlabel="hosts, in order", ylabel=title, xticks=[], ylim=(0, 1.2 * values[-1]))
    axes.grid()
    return figure


def changes(block: Block) -> Figure:
    """A dot with its interval for each figure, on either side of a line for no change."""
    points = block["series"][0]["points"]
    labels = [bar_label(label, 3 * LETTERS_IN_BAR_LABEL_LINE) for label in block["x_values"]]
    lines = max(1 + label.count("\n") for label in labels)
    figure, axes = canvas(block, 2 * HALF_PAGE_INCHES, 1.1 + (0.07 + 0.15 * lines) * len(points))
    for outcome in dict.fromkeys(point["outcome"] for point in points):
        rows = [row for row, point in enumerate(points) if point["outcome"] == outcome]
        alike = [points[row] for row in rows]
        axes.errorbar(
            [point["y"] for point in alike],
            rows,
            xerr=whiskers(alike, 1),
            fmt="o",
            markersize=4.5,
            color=OUTCOME_COLOURS.get(outcome, UNDECIDED_COLOUR),
            label=outcome,
        )
    axes.axvline(0, color="black", linewidth=0.8)
    left, right = axes.get_xlim()
    axes.set_xlim(min(left, -LEAST_CHANGE_SHOWN), max(right, LEAST_CHANGE_SHOWN))
    axes.set_yticks(range(len(points)), labels)
    axes.set(xlabel="change from before to after (%)", ylim=(len(points) - 0.4, -0.6))
    axes.grid()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def draw_chart(block: Block) -> Figure:
    kinds = {"matrix": heat_map, "curve": curve, "bars": bars, "hosts": hosts, "changes": changes}
    return kinds[block["kind"]](block)
