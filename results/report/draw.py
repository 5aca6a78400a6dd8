"""Turns a page's content, as numagauge writes it to standard input, into one HTML page.

Usage: draw.py [FIGURE_FOLDER] >PAGE. It draws, and computes no statistics.
"""

import base64
import csv
import io
import itertools
import json
import re
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

# With this status, numagauge tries the next interpreter.
MISSING_LIBRARY = 42
LONGEST_FILE_STEM = 100

try:
    import jinja2
    from mapping_plot import draw_mapping
    from page_layout import LONGEST_UNBROKEN_CELL, contents, share_scales, split_to_fit
    from plots import draw_chart
    from style import Block, ranges
    from touches_plot import draw_touches
except ImportError as error:
    print(error, file=sys.stderr)
    sys.exit(MISSING_LIBRARY)


def as_text(cell: str) -> str:
    """A spreadsheet would run these as formulas."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def mapping_rows(block: Block) -> Iterator[list[object]]:
    yield ["cluster", "bank", "node", "cpus"]
    for cluster in block["clusters"]:
        node = block["banks"][cluster["bank"]]["node"]
        yield [cluster["id"], cluster["bank"], node, ranges(cluster["cpus"])]


def chart_rows(block: Block) -> Iterator[list[object]]:
    series_axis = block["series_axis"] or "series"
    yield [series_axis, block["x_axis"], "x", "metric", "unit", "median", *block["whiskers"]]
    for series in block["series"]:
        for label, point in zip(block["x_values"], series["points"], strict=False):
            if not point:
                continue
            place = [as_text(series["label"]), as_text(label), point.get("x", "")]
            figures = [point.get(key, "") for key in ("y", "low", "high")]
            yield [*place, block["metric"], block["unit"], *figures]


def touches_rows(block: Block) -> Iterator[list[object]]:
    yield ["samples", "stretch", "thread_or_node", "count"]
    for key in ("first_touches", "uses", "pages"):
        yield from ([key, *cell] for cell in block[key])


# For each type of picture, what draws it and what lists its figures.
PICTURES = {
    "chart": (draw_chart, chart_rows),
    "mapping": (draw_mapping, mapping_rows),
    "touches": (draw_touches, touches_rows),
}


def figures_as_csv(block: Block) -> bytes:
    _, list_rows = PICTURES[block["type"]]
    text = io.StringIO()
    csv.writer(text).writerows(list_rows(block))
    return text.getvalue().encode()


def save_whole(folder: Path, stem: str, contents: dict[str, bytes]) -> None:
    """numagauge stops this script with SIGTERM, which must not leave a file half written."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    for suffix, content in contents.items():
        (folder / f"{stem}.{suffix}").write_bytes(content)
    signal.pthread_sigmask(signal.SIG_SETMASK, before)


def illustrate(block: Block, number: int, folder: Path | None) -> None:
    """Gives the block its image and caption. With a folder, also saves it there for papers."""
    draw, _ = PICTURES[block["type"]]
    figure = draw(block)
    image = io.BytesIO()
    # Without a date, the same run always gives the same page.
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    block["image"] = base64.b64encode(image.getvalue()).decode()
    parts = [block.get(key) for key in ("side", "name", "metric", "title")]
    block["caption"] = " ".join(dict.fromkeys(filter(None, parts)))
    if folder is None:
        return
    words = re.sub(r"[^A-Za-z0-9]+", "-", block["caption"]).strip("-")
    stem = f"{number:02}-{words[:LONGEST_FILE_STEM]}"
    pdf = io.BytesIO()
    figure.savefig(pdf, format="pdf")
    contents = {"svg": image.getvalue(), "pdf": pdf.getvalue(), "csv": figures_as_csv(block)}
    save_whole(folder, stem, contents)


def render(page: Block) -> str:
    # Neighbouring pictures form a group, in which they stand side by side.
    grouped = itertools.groupby(page["blocks"], lambda block: "image" in block)
    groups = [list(group) for _, group in grouped]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html.jinja").render(
        page=page,
        groups=groups,
        contents=contents(page["blocks"]),
        split_to_fit=split_to_fit,
        longest_unbroken_cell=LONGEST_UNBROKEN_CELL,
    )


def main() -> None:
    page = json.load(sys.stdin.buffer)
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else None
    pictures = [block for block in page["blocks"] if block["type"] in PICTURES]
    share_scales([block for block in pictures if block["type"] == "chart"])
    for number, block in enumerate(pictures, 1):
        illustrate(block, number, folder)
    sys.stdout.buffer.write(render(page).encode())


if __name__ == "__main__":
    main()
