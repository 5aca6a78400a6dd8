"""Turns a page's content, as numagauge writes it to standard input, into one HTML file.

Usage: draw.py OUTPUT.html [FIGURE_FOLDER]. It draws, and computes no statistics.
"""

import base64
import csv
import io
import itertools
import json
import re
import sys
from pathlib import Path

MISSING_LIBRARY = 42

try:
    import jinja2
    import plots
except ImportError as error:
    print(error, file=sys.stderr)
    sys.exit(MISSING_LIBRARY)


def as_text(cell: str) -> str:
    """A spreadsheet would run these as formulas."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def save_csv(block: plots.Block, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        if block["type"] == "mapping":
            rows.writerow(["cluster", "bank", "node", "cpus"])
            for cluster in block["clusters"]:
                node = block["banks"][cluster["bank"]]["node"]
                rows.writerow([cluster["id"], cluster["bank"], node, plots.ranges(cluster["cpus"])])
            return
        rows.writerow(
            [
                block["series_axis"] or "series",
                block["x_axis"],
                "x",
                "metric",
                "unit",
                "median",
                "ci_low",
                "ci_high",
            ]
        )
        for series in block["series"]:
            for label, point in zip(block["x_values"], series["points"], strict=False):
                if point:
                    figures = [point["y"], point["low"], point["high"]]
                    rows.writerow(
                        [
                            as_text(series["label"]),
                            as_text(label),
                            point.get("x", ""),
                            block["metric"],
                            block["unit"],
                            *figures,
                        ]
                    )


def illustrate(block: plots.Block, number: int, folder: Path | None) -> None:
    figure = plots.draw(block)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    block["image"] = base64.b64encode(image.getvalue()).decode()
    block["caption"] = " ".join(block.get(key, "") for key in ("name", "metric", "title")).strip()
    if folder:
        stem = f"{number:02}-" + re.sub(r"[^A-Za-z0-9]+", "-", block["caption"]).strip("-")[:100]
        (folder / f"{stem}.svg").write_bytes(image.getvalue())
        figure.savefig(folder / f"{stem}.pdf")
        save_csv(block, folder / f"{stem}.csv")


def main() -> None:
    page = json.load(sys.stdin.buffer)
    folder = Path(sys.argv[2]) if len(sys.argv) > 2 else None
    pictures = [block for block in page["blocks"] if block["type"] in ("chart", "mapping")]
    for number, block in enumerate(pictures, 1):
        illustrate(block, number, folder)
    # Neighbouring charts stand side by side.
    runs = [
        list(run) for _, run in itertools.groupby(page["blocks"], lambda block: "image" in block)
    ]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = templates.get_template("page.html.jinja").render(page=page, runs=runs)
    Path(sys.argv[1]).write_text(html, encoding="utf-8")


if __name__ == "__main__":
    main()
