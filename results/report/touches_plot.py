"""Draws one allocation of a profile: who fills which part, who uses it, and where its pages lie."""

import numpy
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from style import Axes, Block, colour

MOST_LABELLED_ROWS = 8
# The palest cell that has a sample must still stand out from an empty one.
PALEST = 0.25
# Each is [stretch, row, count], where the row is a thread or a node.
Counts = list[list[int]]


def draw_counts(axes: Axes, counts: Counts, rows: list[int], stretches: int, hue: str) -> None:
    """Each stretch is shaded by its own fullest cell, since the stretches' samples differ."""
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("address within the block")
    if not counts:
        axes.set_yticks([])
        axes.text(0.5, 0.5, "not seen", ha="center", va="center", transform=axes.transAxes)
        return
    place = {row: index for index, row in enumerate(rows)}
    grid = numpy.zeros((len(rows), stretches))
    for stretch, row, count in counts:
        grid[place[row], stretch] = count
    shares = grid / numpy.maximum(grid.max(axis=0), 1)
    axes.imshow(
        numpy.where(grid > 0, PALEST + (1 - PALEST) * shares, 0),
        cmap=LinearSegmentedColormap.from_list("", ["white", hue]),
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="none",
        extent=(0, 1, len(rows) - 0.5, -0.5),
    )
    labelled = range(0, len(rows), -(-len(rows) // MOST_LABELLED_ROWS))
    axes.set_yticks(labelled, [str(rows[index]) for index in labelled])


def draw_touches(block: Block) -> Figure:
    figure = Figure(figsize=(11, 2.3), constrained_layout=True)
    threads = sorted({row for _, row, _ in block["uses"] + block["first_touches"]})
    pages_title = "where its pages would lie" if block["predicted"] else "where its pages lie"
    panels = [
        ("first touches", "first_touches", "thread", threads, colour(1)),
        ("uses", "uses", "thread", threads, colour(0)),
        (pages_title, "pages", "node", block["nodes"], colour(2)),
    ]
    all_axes: Axes = figure.subplots(1, len(panels))
    for axes, (title, key, row_name, rows, hue) in zip(all_axes, panels, strict=True):
        axes.set_title(title, loc="left")
        axes.set_ylabel(row_name)
        draw_counts(axes, block[key], rows, block["stretches"], hue)
    return figure
