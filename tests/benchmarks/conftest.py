import os
import subprocess
from importlib.metadata import version

import pytest
from cpuinfo import get_cpu_info

import qa_lab
from alignment import Language, prepare
from tests.benchmarks.timing import ROOT

RELEASE = "11528d7"  # 0.2.0


@pytest.fixture(scope="session", autouse=True)
def _own_cache():
    """Benchmarks keep the user's cache, so that a second run starts warm."""


def pytest_terminal_summary(terminalreporter):
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn"))
    terminalreporter.write_line(
        f"{get_cpu_info()['brand_raw']}, {os.cpu_count()} cores; {libraries}"
    )


@pytest.fixture(scope="session")
def release():
    """The folder of the release that is compared with. It keeps its compiled kernels."""
    folder = ROOT / f"build/release-{RELEASE}"
    if not folder.exists():
        packed = subprocess.check_output(["git", "archive", RELEASE, ":!tests"], cwd=ROOT)
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", folder], input=packed, check=True)
    # The release guessed a file's encoding with a library that we no longer install.
    (folder / "chardet.py").write_text('def detect(*_, **__):\n    return {"encoding": "utf-8"}\n')
    return folder


@pytest.fixture(scope="session")
def mctest(data):
    return data / "mctest"


@pytest.fixture(scope="session")
def packed(mctest):
    return prepare(qa_lab.read_split("mctest", "train", mctest), Language.of("linguistic"))
