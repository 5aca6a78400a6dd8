"""Copies a conda package's licence. Usage: copy_licence.py CONDA_META.json FOLDER"""

import json
import shutil
import sys
from pathlib import Path

package = json.loads(Path(sys.argv[1]).read_text())
target = Path(sys.argv[2], f"{package['name']}-{package['version']}")
target.mkdir(parents=True, exist_ok=True)
(target / "LICENCE-NAME").write_text(f"{package.get('license', 'see its package')}\n")
texts = Path(package.get("extracted_package_dir", ""), "info/licenses")
if texts.is_dir():
    shutil.copytree(texts, target, dirs_exist_ok=True)
