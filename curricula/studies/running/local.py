"""Runs on this machine: in this process, or each worker in a process of its own."""

import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from curricula.studies.design.tasks import Task
from curricula.studies.running.one_run import perform
from curricula.studies.running.packing import PackedTasks
from curricula.studies.storage.records import Record, Run, failure

_tasks_of_worker: PackedTasks  # set in each worker process as it starts


def _start_worker(tasks: PackedTasks, parent: int) -> None:
    global _tasks_of_worker
    _tasks_of_worker = tasks
    if os.getppid() == parent:  # on Windows a launcher may stand between
        threading.Thread(target=_exit_with_parent, args=[parent], daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _work(metric: str, runs: Sequence[Run]) -> list[Record]:
    return _tasks_of_worker.perform(metric, runs)


class ThisProcess:
    """Does the runs one after another."""

    def __init__(self, tasks: Mapping[str, Task], metric: str) -> None:
        self._tasks, self._metric = tasks, metric

    def count(self) -> int:
        return 1

    def results(self, stacks: Sequence[Sequence[Run]]) -> Iterator[dict[Run, Record]]:
        for runs in stacks:
            yield dict(zip(runs, perform(self._tasks, self._metric, runs), strict=True))

    def close(self) -> None:
        return


class LocalProcesses:
    """Does the runs in loky's processes, which are spawned and never forked.

    The death of one process breaks its whole pool. So each has a pool to itself, and a crash costs
    only the runs that it had in hand.
    """

    def __init__(self, tasks: Mapping[str, Task], metric: str, jobs: int) -> None:
        self._tasks, self._metric = PackedTasks(tasks), metric
        self._pools = [self._new_pool() for _ in range(jobs)]

    def count(self) -> int:
        return len(self._pools)

    def _new_pool(self) -> Any:
        return ProcessPoolExecutor(
            1, initializer=_start_worker, initargs=(self._tasks, os.getpid())
        )

    def results(self, stacks: Sequence[Sequence[Run]]) -> Iterator[dict[Run, Record]]:
        waiting, idle = deque(stacks), list(range(len(self._pools)))
        busy: dict[Future[list[Record]], tuple[int, Sequence[Run]]] = {}
        while waiting or busy:
            while waiting and idle:
                slot, runs = idle.pop(), waiting.popleft()
                busy[self._pools[slot].submit(_work, self._metric, runs)] = slot, runs
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                slot, runs = busy.pop(future)
                idle.append(slot)
                try:
                    records = future.result()
                except BrokenProcessPool:
                    self._pools[slot].shutdown(kill_workers=True)
                    self._pools[slot] = self._new_pool()
                    records = [failure("Its process died, perhaps for lack of memory.")] * len(runs)
                yield dict(zip(runs, records, strict=True))

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(kill_workers=True)
