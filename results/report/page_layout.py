"""What concerns the page as a whole: its contents, common scales, and the width of its tables."""

from collections import defaultdict

from style import Block, extent

# Charts of one metric share a scale while their largest figures are within this factor. Raising it
# flattens the chart of a memory-sized set beside that of a cached one.
WIDEST_SHARED_SCALE = 3

# A line of a table holds so many letters, also on paper.
LETTERS_IN_TABLE_LINE = 118
LETTERS_BETWEEN_COLUMNS = 2
# A longer cell is broken into lines.
LONGEST_UNBROKEN_CELL = 24


def contents(blocks: list[Block]) -> list[Block]:
    """The blocks that the table of contents lists. Each gets an id to link to."""
    entries = [block for block in blocks if block.get("level") in (1, 2)]
    for number, block in enumerate(entries, 1):
        block["id"] = f"part-{number}"
    return entries


def groups_of_like_size(charts: list[Block]) -> list[list[Block]]:
    groups: list[list[Block]] = []
    limit = 0.0
    for chart in sorted(charts, key=lambda chart: extent(chart).greatest):
        if not groups or extent(chart).greatest > limit:
            groups.append([])
            limit = WIDEST_SHARED_SCALE * extent(chart).greatest
        groups[-1].append(chart)
    return groups


def share_scales(charts: list[Block]) -> None:
    """A reader compares the lengths and colours of like charts, also before against after."""
    alike = defaultdict(list)
    for chart in charts:
        benchmark = chart["name"].partition(" ")[0]
        alike[benchmark, chart["kind"], chart["metric"], chart["unit"]].append(chart)
    for family in alike.values():
        for group in groups_of_like_size(family):
            least = min(extent(chart).least for chart in group)
            greatest = max(extent(chart).greatest for chart in group)
            for chart in group:
                chart["extent"] = least, greatest


def column_letters(table: Block, column: int) -> int:
    title = table["header"][column] if table["header"] else ""
    pieces = [*title.split(), *(row[column] for row in table["rows"])]
    return min(max(map(len, pieces)), LONGEST_UNBROKEN_CELL) + LETTERS_BETWEEN_COLUMNS


def split_to_fit(table: Block) -> list[list[int]]:
    """The columns of each part of a table. What does not fit goes on below, beside the labels."""
    filled = [
        column
        for column in range(len(table["rows"][0]))
        if any(row[column] for row in table["rows"])
    ]
    labels = [column for column in filled if column < table["labels"]]
    parts = [list(labels)]
    for column in filled[len(labels) :]:
        letters = sum(column_letters(table, shown) for shown in [*parts[-1], column])
        if letters > LETTERS_IN_TABLE_LINE and parts[-1] != labels:
            parts.append(list(labels))
        parts[-1].append(column)
    return parts
