import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]


def best_of(repeats, work, clock=time.perf_counter):
    """The least time over some calls, and the last result."""
    times = []
    for _ in range(repeats):
        began = clock()
        result = work()
        times.append(clock() - began)
    return min(times), result


def in_turns(repeats, *works, clock=time.perf_counter):
    """`best_of` for each, interleaved, so that a busy moment favours none."""
    rounds = [[best_of(1, work, clock) for work in works] for _ in range(repeats)]
    return [(min(t for t, _ in runs), runs[-1][1]) for runs in zip(*rounds, strict=True)]


# A child's peak memory starts at its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - began, peak * (1 if sys.platform == "darwin" else 1024))
"""


def process(*words):
    """Seconds and peak bytes of a fresh Python process. Needs Linux or macOS."""
    command = [sys.executable, "-c", _MEASURE, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return tuple(map(float, done.stdout.split()))
