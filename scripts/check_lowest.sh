#!/usr/bin/env bash
# Run the tests with the lowest version of each library that setup.cfg allows.
set -euo pipefail
venv=${1:?usage: check_lowest.sh VENV}
python=$venv/bin/python
"$python" - >"$venv/lowest.txt" <<'PYTHON'
import re
from pathlib import Path

for name, version in set(re.findall(r"(?m)^ +([\w.-]+)>=([\d.]+)", Path("setup.cfg").read_text())):
    print(f"{name}=={version}")
PYTHON
"$python" -m pip install --quiet --no-compile -c "$venv/lowest.txt" -e ".[all,dev]"
bash scripts/install_language_data.sh "$venv"
bash scripts/install_browser.sh "$venv"
# The tests' pretend device needs a function of torch that 2.9 lacks. The product does not.
NUMBA_CACHE_DIR=$PWD/$venv/numba "$venv/bin/pytest" --ignore tests/neural/test_pretend_device.py \
    -k "not pretend_device"
