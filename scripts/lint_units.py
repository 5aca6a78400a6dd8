"""Prints the compile units that together cover the given C++ files, the largest first.

usage: lint_units.py BUILD-FOLDER FILE...
"""

import json
import re
import sys
from pathlib import Path


def files_in(unit: Path) -> set[Path]:
    joined = re.findall(r'^#include "(/.*\.cpp)"', unit.read_text(), re.MULTILINE)
    return {unit, *(Path(name).resolve() for name in joined)}


def main() -> None:
    commands = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    units = {Path(command["file"]).resolve() for command in commands}
    covered = {file for unit in units for file in files_in(unit)}
    # Some files belong to no target on this host, such as the stand-ins for absent libraries.
    units |= {Path(name).resolve() for name in sys.argv[2:]} - covered
    for unit in sorted(units, key=lambda unit: -len(files_in(unit))):
        print(unit)


if __name__ == "__main__":
    main()
