"""Checks that includes point one way, between the folders and between their subfolders.

Usage: check_includes.py FILE...
"""

import graphlib
import re
import sys
from pathlib import Path

# What each folder may include directly. It may also include whatever those may.
LAYERS = {
    "base": [],
    "topology": ["base"],
    "placement": ["topology"],
    "results": ["base"],
    "harness": ["placement", "results"],
    "microbench": ["harness"],
    "apps": ["microbench"],
    "launch": ["harness"],
    "cli": ["microbench", "apps", "launch"],
}


def reachable(folder: str) -> set[str]:
    return {folder}.union(*(reachable(below) for below in LAYERS[folder]))


def project_includes(path: Path) -> list[Path]:
    names = re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE)
    return [Path(name) for name in names if Path(name).parts[0] in LAYERS]


def layer_faults(path: Path) -> list[str]:
    own = path.parts[0]
    if own not in LAYERS:
        return []
    wrong = {included.parts[0] for included in project_includes(path)} - reachable(own)
    return [f"{path}: {own}/ must not include {other}/" for other in sorted(wrong)]


def cycle_faults(paths: list[Path]) -> list[str]:
    graph: graphlib.TopologicalSorter[Path] = graphlib.TopologicalSorter()
    for path in paths:
        # A test may use whatever its folder's program has.
        if path.stem.endswith("_test") or path.stem == "testing":
            continue
        others = {included.parent for included in project_includes(path)} - {path.parent}
        graph.add(path.parent, *others)
    try:
        graph.prepare()
    except graphlib.CycleError as cycle:
        return [f"these folders include each other: {', '.join(map(str, cycle.args[1][1:]))}"]
    return []


if __name__ == "__main__":
    files = [Path(name) for name in sys.argv[1:]]
    found = [fault for path in files for fault in layer_faults(path)] + cycle_faults(files)
    sys.exit("\n".join(found) or None)
