"""Pack bAbI and quiz bowl as plain arrays, for scripts/gpu_check.py. It needs LSVM_DATA."""

import argparse
import json
import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch

import qa_lab
from qa_data.datasets import spelt_alike
from qa_lab.babi.model import NETWORKS, pack_task, tasks_in
from qa_lab.quizbowl.tree_guesser import TreeTrainer
from qa_lab.settings import StorySettings, TossupSettings

_MOST_BYTES = 64 << 20  # small enough to send to any GPU host


def splits_of(task: str) -> dict[str, Any]:
    folder = Path(os.environ["LSVM_DATA"]) / task
    return {split: qa_lab.read_split(task, split, folder) for split in ("train", "dev")}


def stories() -> dict[str, Any]:
    splits, arrays = splits_of("babi"), dict[str, Any]()
    for model in NETWORKS:
        settings, lexicons = StorySettings.of({"model": model, "device": "cpu"}).for_training(), {}
        for task in tasks_in(settings, splits):
            _, data, build = pack_task(settings, splits, task)
            lexicons[task] = asdict(build(torch.Generator()).lexicon)
            for split, packed in data.items():
                for name in ("terms", "sentences", "supports", "answer"):
                    arrays[f"{model}/{task}/{split}/{name}"] = getattr(packed, name).numpy()
        arrays[f"{model}/lexicons"] = json.dumps(lexicons)
    return arrays


def tossups() -> dict[str, Any]:
    """Pack quiz bowl for QANTA in its published form."""
    settings = TossupSettings.of({"model": "qanta", "device": "cpu"})
    trainer = TreeTrainer(settings, spelt_alike(splits_of("quizbowl")))
    table = trainer.network(torch.Generator()).table.detach().numpy()
    arrays = {"trees/vocabulary": json.dumps(asdict(trainer.vocabulary)), "trees/table": table}
    for split, packed in trainer.data.items():
        arrays |= {
            f"trees/{split}/{f.name}": np.asarray(getattr(packed, f.name)) for f in fields(packed)
        }
    return arrays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    if "LSVM_DATA" not in os.environ:
        parser.error("set LSVM_DATA to a folder that holds babi and quizbowl")
    out.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(out, **stories(), **tossups())
    if out.stat().st_size > _MOST_BYTES:
        raise SystemExit(f"{out} is larger than 64 MiB.")
    print(f"{out}: {out.stat().st_size / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
