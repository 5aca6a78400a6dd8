"""The mapping as a picture: a box for each cluster, tinted by socket, with its bank below."""

import math
import textwrap
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from style import Axes, Block, colour, plain, ranges, short

Record = dict[str, Any]

MOST_TILES_ACROSS = 8
PAGE_WIDTH_INCHES = 11.4
WIDEST_TILE_INCHES = 2.3
TILE_HEIGHT_INCHES = 1.05
# Narrower tiles get smaller type and shorter lists of CPUs.
ROOMY_TILE_INCHES = 2
GIB = 2**30


class Box(NamedTuple):
    """A box's place within its tile, which is one unit high, and the strength of its tint."""

    top: float
    height: float
    alpha: float


CLUSTER_BOX = Box(top=0.05, height=0.45, alpha=0.18)
BANK_BOX = Box(top=0.54, height=0.38, alpha=0.4)


def tiles_of(block: Block) -> list[tuple[Record | None, Record]]:
    """Each cluster with its bank, and then the banks that no cluster is near."""
    clusters, banks = block["clusters"], block["banks"]
    near = {cluster["bank"] for cluster in clusters}
    tiles: list[tuple[Record | None, Record]] = []
    tiles += [(cluster, banks[cluster["bank"]]) for cluster in clusters]
    tiles += [(None, bank) for bank in banks if bank["id"] not in near]
    return tiles


def tiles_across(clusters: list[Record], tile_count: int) -> int:
    """As many as the mesh has in its first row, but at least two side by side."""
    first_row = clusters[0]["position"][:1]
    mesh_width = len([cluster for cluster in clusters if cluster["position"][:1] == first_row])
    return max(min(mesh_width, MOST_TILES_ACROSS), min(tile_count, 2))


def cluster_text(cluster: Record, roomy: bool) -> str:
    cpus = textwrap.shorten(ranges(cluster["cpus"]), 24 if roomy else 17, placeholder="...")
    return f"cluster {cluster['id']}, socket {cluster['socket']}\nCPUs {cpus}"


def bank_text(bank: Record) -> str:
    kind = "memory" if bank["kind"] == "unknown" else plain(bank["kind"])
    size = f"{short(bank['bytes'] / GIB)} GiB " if bank["bytes"] else ""
    return f"bank {bank['id']}: node {bank['node']}\n{size}{kind}"


def draw_box(
    axes: Axes, tile: tuple[int, int], box: Box, tint: str, text: str, roomy: bool
) -> None:
    row, column = tile
    top = row + box.top
    outline = FancyBboxPatch(
        (column + 0.05, top),
        0.9,
        box.height,
        "round,pad=0.01",
        color=tint,
        alpha=box.alpha,
        linewidth=0,
    )
    axes.add_patch(outline)
    middle = top + box.height / 2
    axes.text(column + 0.5, middle, text, ha="center", va="center", size=9 if roomy else 7)


def draw_mapping(block: Block) -> Figure:
    tiles = tiles_of(block)
    across = tiles_across(block["clusters"], len(tiles))
    down = math.ceil(len(tiles) / across)
    tile_width = min(WIDEST_TILE_INCHES, PAGE_WIDTH_INCHES / across)
    roomy = tile_width > ROOMY_TILE_INCHES
    figure = Figure(figsize=(tile_width * across, TILE_HEIGHT_INCHES * down))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, across), ylim=(down, 0))
    axes.axis("off")
    for number, (cluster, bank) in enumerate(tiles):
        tile = divmod(number, across)
        # Memory that belongs to no socket has the socket -1.
        tint = colour(max(0, (cluster or bank)["socket"]))
        if cluster:
            draw_box(axes, tile, CLUSTER_BOX, tint, cluster_text(cluster, roomy), roomy)
        draw_box(axes, tile, BANK_BOX, tint, bank_text(bank), roomy)
    return figure
