"""One function for each kind of picture."""

import itertools
import math
import textwrap
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

Block = dict[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart; markers differ as well.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#555555", "#F0E442"]
MARKERS = "osD^v<>P*"
MOST_NUMBERED_CELLS = 32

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


def plain(text: str) -> str:
    """Between dollar signs, matplotlib would read a user's file name as mathematics."""
    return "".join(c if c.isprintable() else " " for c in text).replace("$", r"\$")


def ranges(ids: list[int]) -> str:
    runs = [
        [id_ for _, id_ in run]
        for _, run in itertools.groupby(enumerate(sorted(set(ids))), lambda pair: pair[1] - pair[0])
    ]
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def short(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 99.95 else f"{value:#.3g}" if value else "0"


def values(block: Block) -> list[float]:
    return [point["y"] for series in block["series"] for point in series["points"] if point]


def scale(block: Block) -> tuple[float, str]:
    """The factor that makes the figures readable, and the axis's title."""
    factor, unit = 1.0, block["unit"]
    for smaller in ("ms", "\N{MICRO SIGN}s") if unit == "s" else ():
        if max(values(block)) * factor < 1:
            factor, unit = factor * 1000, smaller
    name = block["metric"].replace("_", " ")
    return factor, name if unit in (
        "ratio",
        "count",
        "fraction",
        "score",
        "cost",
    ) else f"{name} ({unit})"


def canvas(block: Block, width: float, height: float) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width, height), constrained_layout=True)
    axes = figure.subplots()
    axes.set_title(
        "\n".join(textwrap.wrap(plain(block.get("title", "")), int(width * 11))), loc="left"
    )
    return figure, axes


def legend(block: Block, axes: Any) -> None:
    if len(block["series"]) > 1:
        axes.legend(
            title=block["series_axis"],
            loc="upper left",
            bbox_to_anchor=(1, 1),
            ncol=1 + len(block["series"]) // 14,
        )


def errors(points: list[Block], factor: float) -> list[list[float]]:
    return [
        [factor * (p["y"] - p["low"]) for p in points],
        [factor * (p["high"] - p["y"]) for p in points],
    ]


def heat_map(block: Block) -> Figure:
    factor, title = scale(block)
    cells = [
        [factor * point["y"] if point else math.nan for point in series["points"]]
        for series in block["series"]
    ]
    rows, columns = len(cells), len(block["x_values"])
    cells = [row + [math.nan] * (columns - len(row)) for row in cells]
    numbered = max(rows, columns) <= MOST_NUMBERED_CELLS
    side = min(0.62, 10.5 / columns) if numbered else 9 / max(rows, columns)
    margin = 0.07 * max(len(series["label"]) for series in block["series"])
    figure, axes = canvas(
        block, max(2.8, 1.7 + margin + side * columns), max(1.6, 0.9 + 0.75 * side * rows)
    )
    # A range of at least a quarter keeps noise from looking like structure.
    low, high = factor * min(values(block)), factor * max(values(block))
    low, high = min(low, (low + high) / 2 * 0.88), max(high, (low + high) / 2 * 1.12, 1e-9)
    image = axes.imshow(
        cells, cmap="cividis", vmin=low, vmax=high, aspect="auto", interpolation="none"
    )
    figure.colorbar(image, label=title, fraction=0.08)
    for labels, axis, name in [
        (block["x_values"], axes.xaxis, block["x_axis"]),
        ([series["label"] for series in block["series"]], axes.yaxis, block["series_axis"]),
    ]:
        step = math.ceil(len(labels) / MOST_NUMBERED_CELLS)
        axis.set_ticks(range(0, len(labels), step), [plain(label) for label in labels[::step]])
        axis.set_label_text(name)
    for row, column in itertools.product(range(rows), range(columns)) if numbered else ():
        if not math.isnan(value := cells[row][column]):
            colour = "black" if value > (low + high) / 2 else "white"
            axes.text(
                column,
                row,
                short(value),
                ha="center",
                va="center",
                color=colour,
                size=9 if columns <= 16 else 6.5,
                in_layout=False,
            )
    return figure


def curve(block: Block) -> Figure:
    factor, title = scale(block)
    figure, axes = canvas(block, 5.6 if len(block["series"]) > 1 else 5.2, 3.2)
    places: dict[float, str] = {}
    for number, series in enumerate(block["series"]):
        places |= {
            point["x"]: label
            for label, point in zip(block["x_values"], series["points"], strict=True)
            if point
        }
        points = [point for point in series["points"] if point]
        axes.errorbar(
            [point["x"] for point in points],
            [factor * point["y"] for point in points],
            errors(points, factor),
            label=plain(series["label"]),
            color=COLOURS[number % len(COLOURS)],
            marker=MARKERS[number % len(MARKERS)],
            markersize=3.5,
            linewidth=1.3,
            elinewidth=0.7,
        )
    ticks = sorted(places)
    if block["ideal"]:
        axes.plot(ticks, ticks, "--", color="#888888", label="ideal")
    for series, x, label in {(mark["series"], mark["x"], mark["label"]) for mark in block["marks"]}:
        point = block["series"][series]["points"][x]
        axes.annotate(
            label,
            (point["x"], factor * point["y"]),
            (24 if x == 0 else -12, 14),
            textcoords="offset points",
            ha="center",
            size=8,
            arrowprops={"arrowstyle": "-", "linewidth": 0.6},
        )
    wide = ticks[0] > 0 and ticks[-1] / ticks[0] > 16
    if not block["x_title"]:
        if wide:
            axes.set_xscale("log")
            axes.minorticks_off()
        shown = ticks[:: math.ceil(len(ticks) / 10)]
        axes.set_xticks(
            shown,
            [plain(places[tick]) for tick in shown],
            rotation=40 if wide else 0,
            ha="right" if wide else "center",
        )
    if min(values(block)) > 0 and (
        max(values(block)) / min(values(block)) > 20 or (wide and block["ideal"])
    ):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.margins(y=0.15)
    else:
        axes.set_ylim(0, axes.get_ylim()[1] * 1.15)
    axes.set(xlabel=block["x_title"] or block["x_axis"], ylabel=title)
    axes.grid()
    legend(block, axes)
    return figure


def bars(block: Block) -> Figure:
    """Horizontal, because the names are long."""
    factor, title = scale(block)
    groups = [
        [
            (number, series["points"][x])
            for number, series in enumerate(block["series"])
            if x < len(series["points"]) and series["points"][x]
        ]
        for x in range(len(block["x_values"]))
    ]
    figure, axes = canvas(
        block,
        5.6,
        max(
            1.0 + 0.2 * len(block["series"]),
            0.9 + sum(0.12 + 0.17 * max(1, len(group)) for group in groups),
        ),
    )
    middles, top, named = [], 0.0, set()
    for group in groups:
        middles.append(top + (max(1, len(group)) - 1) / 2)
        if not group:
            axes.text(0, top, "  no result", va="center", size=8, color="#555555")
        for place, (number, point) in enumerate(group):
            label = None if number in named else plain(block["series"][number]["label"]) or "-"
            named.add(number)
            axes.barh(
                top + place,
                factor * point["y"],
                0.9,
                xerr=errors([point], factor),
                color=COLOURS[number % len(COLOURS)],
                hatch="//" * (number // len(COLOURS)),
                label=label,
                error_kw={"linewidth": 0.9},
            )
            axes.annotate(
                short(factor * point["y"]),
                (factor * point["high"], top + place),
                (3, 0),
                textcoords="offset points",
                va="center",
                size=8,
            )
        top += max(1, len(group)) + 0.7
    axes.set_yticks(
        middles,
        [
            textwrap.shorten(plain(label), 34) if " " in label else plain(label)[:34]
            for label in block["x_values"]
        ],
    )
    axes.set(xlabel=title, ylabel=block["x_axis"], ylim=(top - 0.9, -0.8))
    axes.margins(x=0.14)
    axes.grid(axis="x")
    legend(block, axes)
    return figure


def hosts(block: Block) -> Figure:
    factor, title = scale(block)
    figure, axes = canvas(block, 3.8, 2.4)
    figures = [factor * value for value in values(block)]
    axes.plot(figures, ".", color=COLOURS[0])
    for end, side in [(0, "left"), (len(figures) - 1, "right")]:
        axes.annotate(
            plain(block["x_values"][end]),
            (end, figures[end]),
            (0, 7 if end else -12),
            textcoords="offset points",
            ha=side,
            size=8,
        )
    axes.set(xlabel="hosts, in order", ylabel=title, xticks=[], ylim=(0, 1.2 * figures[-1]))
    axes.grid()
    return figure


def mapping(block: Block) -> Figure:
    """A box for each cluster, as in the mesh and tinted by socket, with its bank below."""
    clusters, banks = block["clusters"], block["banks"]
    top_row = [
        cluster for cluster in clusters if cluster["position"][:1] == clusters[0]["position"][:1]
    ]
    across = min(len(top_row), 8)
    near = {cluster["bank"] for cluster in clusters}
    boxes = [(cluster, banks[cluster["bank"]]) for cluster in clusters] + [
        (None, bank) for bank in banks if bank["id"] not in near
    ]
    across = max(across, min(len(boxes), 2))
    down = math.ceil(len(boxes) / across)
    width = min(2.3, 11.4 / across)
    figure = Figure(figsize=(width * across, 1.05 * down))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, across), ylim=(down, 0))
    axes.axis("off")

    def box(x: float, y: float, height: float, colour: str, alpha: float, text: str) -> None:
        axes.add_patch(
            FancyBboxPatch(
                (x + 0.05, y), 0.9, height, "round,pad=0.01", color=colour, alpha=alpha, linewidth=0
            )
        )
        axes.text(
            x + 0.5, y + height / 2, text, ha="center", va="center", size=9 if width > 2 else 7
        )

    for number, (cluster, bank) in enumerate(boxes):
        x, y = number % across, number // across
        colour = COLOURS[max(0, (cluster or bank)["socket"]) % len(COLOURS)]
        if cluster:
            cpus = textwrap.shorten(
                ranges(cluster["cpus"]), 24 if width > 2 else 17, placeholder="..."
            )
            box(
                x,
                y + 0.05,
                0.45,
                colour,
                0.18,
                f"cluster {cluster['id']}, socket {cluster['socket']}\nCPUs {cpus}",
            )
        kind = "memory" if bank["kind"] == "unknown" else plain(bank["kind"])
        size = f"{short(bank['bytes'] / 2**30)} GiB " if bank["bytes"] else ""
        box(x, y + 0.54, 0.38, colour, 0.4, f"bank {bank['id']}: node {bank['node']}\n{size}{kind}")
    return figure


def draw(block: Block) -> Figure:
    kinds = {"matrix": heat_map, "curve": curve, "bars": bars, "hosts": hosts, "mapping": mapping}
    return kinds[block.get("kind", "mapping")](block)
