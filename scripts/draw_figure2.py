"""Draw the paper's Figure 2 from the runs in results/: each seed, and their mean."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

RESULTS = Path(__file__).resolve().parents[1] / "results"
_ASIDES = {"quizbowl": " (History, quick)", "babi": " (quick)"}


def main() -> None:
    figure, studies = Figure((9, 2.6), layout="constrained"), sorted(RESULTS.glob("*-beta"))
    for panel, study in zip(figure.subplots(1, len(studies)), studies, strict=True):
        runs = np.genfromtxt(study / "runs.csv", delimiter=",", names=True)
        betas, changes = np.unique(runs["beta"]), runs["parameter_change"]
        panel.plot(runs["beta"], changes, ".", color="grey")
        panel.plot(betas, [changes[runs["beta"] == beta].mean() for beta in betas])
        task = study.name.removesuffix("-beta")
        panel.set(title=task + _ASIDES.get(task, ""), xlabel="Beta", ylim=(0, 1.1 * changes.max()))
    figure.axes[0].set_ylabel("Summed relative change")
    figure.savefig(RESULTS / "figure2.png", dpi=90)


if __name__ == "__main__":
    main()
