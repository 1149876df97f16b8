import os
from importlib.metadata import version

import pytest
from cpuinfo import get_cpu_info

import qa_lab
from alignment import Language, prepare


@pytest.fixture(scope="session", autouse=True)
def _own_cache():
    """Benchmarks keep the user's cache, so that a second run starts warm."""


def pytest_terminal_summary(terminalreporter):
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn"))
    terminalreporter.write_line(
        f"{get_cpu_info()['brand_raw']}, {os.cpu_count()} cores; {libraries}"
    )


@pytest.fixture(scope="session")
def mctest(data):
    return data / "mctest"


@pytest.fixture(scope="session")
def packed(mctest):
    return prepare(qa_lab.read_split("mctest", "train", mctest), Language.of("linguistic"))
