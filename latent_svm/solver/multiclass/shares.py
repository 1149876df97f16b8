"""The solver for three classes or more: sweeps over short lists, then a search of all classes."""

import numpy as np

from latent_svm.kernels.arrays import Floats, Ints, offsets_of
from latent_svm.kernels.jit import in_parallel
from latent_svm.solver.duals import Duals
from latent_svm.solver.multiclass.passes import (
    MatrixDual,
    MatrixProblem,
    Pace,
    Weights,
    new_seed,
    rescaled,
)
from latent_svm.solver.multiclass.samples import LINE, TrainingRows, as_table, zero_weights
from latent_svm.solver.multiclass.steps import ENTRY, SAMPLE, add_up, ascend, copy_held, search
from latent_svm.solver.pairwise import shuffle

_LEAST_ROOM = 4  # of a list that holds one class


class MulticlassDual(MatrixDual):
    """For each sample, a list of the classes that have a share or may soon get one."""

    def __init__(self, problem: MatrixProblem, bounds: Floats, duals: Duals | None) -> None:
        super().__init__(problem, bounds, duals, vectors=len(problem.cost))
        n = len(bounds)
        self._lists = lists = np.empty(n, SAMPLE)
        lists["bound"], lists["reach"] = bounds, 1 / np.maximum(self.squares, 1e-150)
        lists["first"], lists["length"], lists["room"] = np.arange(n), 1, 1
        self._entries = np.zeros(n, ENTRY)
        self._entries["label"], self._entries["share"] = problem.y, bounds
        if duals is not None:
            self._list_rivals(rescaled(duals, bounds))
        self._margin = float(problem.cost.max()) / (2 if self.cold else 10)

    def _list_rivals(self, duals: Duals) -> None:
        """List each sample's true class, with what its rivals leave of C_i, and those rivals."""
        y, cost = self.problem.y, self.problem.cost
        kept = (duals.keys != y[duals.owners]) & (duals.alpha > 0)
        owners, rivals, alpha = duals.owners[kept], duals.keys[kept], duals.alpha[kept]
        length = 1 + np.bincount(owners, minlength=len(y))
        first = offsets_of(length)[:-1]
        self._lists["first"], self._lists["length"] = first, length
        self._entries = entries = np.zeros(length.sum(), ENTRY)
        spare = duals.bounds - np.bincount(owners, alpha, len(y))
        entries["label"][first] = y
        entries["share"][first] = np.where(spare > 1e-12 * duals.bounds, spare, 0.0)
        places = np.arange(len(owners)) + owners + 1
        entries["label"][places], entries["share"][places] = rivals, alpha
        entries["cost"][places] = cost[y[owners], np.minimum(rivals, cost.shape[1] - 1)]

    def __len__(self) -> int:
        return int(self._lists["length"].sum()) - len(self.samples)

    def duals(self) -> Duals:
        length = self._lists["length"]
        owners = np.repeat(np.arange(len(length)), length)
        places = np.arange(len(owners)) + (self._lists["first"] - offsets_of(length)[:-1])[owners]
        label, share = self._entries["label"][places], self._entries["share"][places]
        kept = (share > 0) & (label != self.problem.y[owners])
        return Duals(owners[kept], label[kept], share[kept], self.bounds)

    def add_shares(self, w: Floats) -> float:
        return add_up(self.rows, self._lists, self._entries, self.problem.y, w)

    def scale_shares(self, scale: float) -> None:
        self._entries["share"] *= scale
        self._entries["share"][self._lists["first"]] += (1 - scale) * self.bounds

    def first_steps(self, w: Floats, rng: np.random.Generator) -> float:
        """Step with all classes in view, since short lists go out of date while w moves fast."""
        if not len(self.changed):
            return 0.0
        order = self.samples.copy()  # in a warm start, all must answer to those that have changed
        shuffle(order, len(order), self.run, new_seed(rng))
        self._make_room()
        return self._search(self.rows, w, order, np.empty(0))

    def ascend(self, weights: Weights, pace: Pace, earned: float) -> tuple[float, int, float]:
        order, g = np.flatnonzero(self._lists["length"] > 1), np.empty(self.rows.classes + LINE)
        earned, visits, gap, self._margin = ascend(
            self.rows, self._lists, self._entries, weights, order, g, pace, earned
        )
        return earned, visits, gap

    def slacks(self, rows: TrainingRows, w: Floats) -> Floats:
        self._make_room()
        slacks = np.zeros(len(self.bounds))

        def work(a: int, b: int) -> None:
            self._search(rows, w, self.samples[a:b], slacks)

        in_parallel(work, len(self.samples), self.problem.threads, grain=2048)
        return slacks

    def _search(self, rows: TrainingRows, w: Floats, order: Ints, slacks: Floats) -> float:
        lists, scratch = (self._lists, self._entries), np.empty((2, self.rows.classes + LINE))
        labels = self.problem.y, self.problem.cost
        return search(rows, *lists, *labels, w, order, self._margin, scratch, slacks)

    def _make_room(self) -> None:
        """Keep only the classes that have a share, and give each list room to grow."""
        classes, n = self.rows.classes, len(self._lists)
        old = self._entries
        if classes > _LEAST_ROOM or len(old) != classes * n + 1:
            size = min(classes * n, 2 * int(self._lists["length"].sum()) + 2 * n)
            self._entries = np.empty(size + 1, ENTRY)
        copy_held(self._lists, old, self._entries, classes)

    def write_table(self, held: Floats, table: Floats) -> None:
        table[:] = held

    def read_table(self, table: Floats) -> Floats:
        w = zero_weights(self.rows)
        as_table(self.rows, w)[:] = table
        return w
