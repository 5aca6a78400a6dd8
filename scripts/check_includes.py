"""Checks that includes point one way between the folders. Usage: check_includes.py FILE..."""

import re
import sys
from pathlib import Path

USES: dict[str, set[str]] = {"base": set()}
for folder, below in [
    ("topology", ["base"]),
    ("placement", ["topology"]),
    ("results", ["base"]),
    ("harness", ["placement", "results"]),
    ("microbench", ["harness"]),
    ("apps", ["microbench"]),
    ("launch", ["harness"]),
    ("cli", ["microbench", "apps", "launch"]),
    ("scripts", ["apps"]),
]:
    USES[folder] = set(below).union(*(USES[name] for name in below))


def faults(path: Path) -> list[str]:
    own = path.parts[0]
    included = re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE)
    wrong = set(included) & set(USES) - USES.get(own, set()) - {own}
    return [f"{path}: {own}/ must not include {other}/" for other in sorted(wrong)]


if __name__ == "__main__":
    found = [fault for name in sys.argv[1:] for fault in faults(Path(name))]
    sys.exit("\n".join(found) or None)
