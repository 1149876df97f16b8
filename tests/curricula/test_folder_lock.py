from dataclasses import replace

import pytest

from curricula.studies.folder import Folder, StudyGrid
from lsvm.cli import main

GRID = StudyGrid(
    method=1,
    library_version="0",
    metric="accuracy",
    lower_is_better=False,
    seeds=[0],
    tuning_seeds=[],
    flip=0.0,
    tasks=[],
)


def test_only_the_other_shards_of_a_running_study_share_its_folder(tmp_path):
    (tmp_path / ".running-left-by-a-killed-study").touch()
    with Folder(tmp_path).claimed(GRID, (2, 2)), Folder(tmp_path).claimed(GRID, (1, 2)):
        for grid, shard in [(GRID, (0, 2)), (replace(GRID, seeds=[1]), (1, 1))]:
            with (
                pytest.raises(ValueError, match="Another study is running"),
                Folder(tmp_path).claimed(grid, shard),
            ):
                pass
    assert not list(tmp_path.iterdir())


def test_the_command_leaves_a_running_study_alone(tmp_path, capsys):
    (data := tmp_path / "a.svmlight").write_text("".join(f"{k % 2} 1:{k}\n" for k in range(1, 60)))
    with Folder(out := tmp_path / "out").claimed(GRID, (1, 1)):
        command = ["study", "svmlight", "--data", str(data), "--curricula", "none"]
        assert main([*command, "--out", str(out)]) == 2
    assert "Another study is running" in capsys.readouterr().err
    assert not list(out.iterdir())
