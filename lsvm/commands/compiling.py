"""The command that compiles every kernel ahead of its first use."""

import multiprocessing
import signal
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, as_completed

from lsvm.commands import options
from lsvm.outputs import show
from qa_data import InputError
from qa_data.runtime import showing_progress, track

_MOST_PROCESSES = 4  # more would mostly compile the solver side by side, at 500 MB each


def compile_kernels(as_json: options.Json = False) -> None:
    """Compile the code of every built-in model now, and not on its first use."""
    import joblib

    from latent_svm.kernels import kernels_are_kept
    from lsvm.rehearsals import rehearsals

    if not kernels_are_kept():
        raise InputError("Compiled code cannot be kept; set NUMBA_CACHE_DIR to a writable folder.")
    began, runs, compiled = time.perf_counter(), rehearsals(), []
    count, context = min(joblib.cpu_count(), _MOST_PROCESSES), multiprocessing.get_context("spawn")
    leave_at_ctrl_c = (signal.SIGINT, signal.SIG_DFL)
    pool = ProcessPoolExecutor(count, context, signal.signal, leave_at_ctrl_c)
    try:
        with showing_progress():
            jobs = [pool.submit(_rehearse, run) for run in runs]
            for job in track(as_completed(jobs), len(jobs), "Compiling"):
                compiled += job.result()
    finally:
        pool.shutdown(cancel_futures=True)
    seconds, names = time.perf_counter() - began, sorted(set(compiled))
    line = f"Compiled {len(names)} kernels in {seconds:.0f} s." if names else "All is compiled."
    show(as_json, {"compiled": names, "seconds": seconds}, [line])


def _rehearse(run: Callable[[], object]) -> list[str]:
    """Return the names of the kernels that the run compiled."""
    from latent_svm.kernels import always_compiled, recording_compiles

    warnings.simplefilter("ignore")  # the runs are too short to converge
    with always_compiled(), recording_compiles() as compiled:
        run()
    return compiled
