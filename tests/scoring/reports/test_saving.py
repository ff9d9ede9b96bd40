import pytest
from typer.testing import CliRunner

from pumpire_studio.cli.main import app
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.scoring.evaluation.score import score_release
from pumpire_studio.scoring.reports import output
from tests.publishing.support import contents
from tests.scoring.support import hand_made_run


def test_no_file_of_a_release_a_scene_or_a_run_is_ever_overwritten(workspace, release, tmp_path):
    board = score_release(release, run := hand_made_run(tmp_path / "run", release))
    (workspace / "glass/annotation.json").unlink()
    (tmp_path / "backup.json").write_bytes((workspace / "desk/annotation.json").read_bytes())
    (workspace / "dataset.json").write_text('{"name": "Ours"}')
    before = [contents(folder) for folder in (workspace, release, run)]
    own = [path for folder in (workspace, release, run) for path in folder.rglob("*") if path.suffix in output.SUFFIXES]
    assert {"README.md", "manifest.json", "croissant.json", "scene.json", "annotation.json", "run.json"} <= {
        path.name for path in own
    }
    for path in (*own, workspace / "glass/annotation.json", run / "desk/../run.json", tmp_path / "backup.json"):
        with pytest.raises(PumpireError, match="never overwritten"):
            output.save(board, path)
    assert [contents(folder) for folder in (workspace, release, run)] == before


def test_the_command_refuses_before_it_scores(release, monkeypatch):
    monkeypatch.chdir(release)
    done = CliRunner().invoke(app, ["score", ".", "--report", "README.md"])
    assert "belongs to the release" in str(done.exception) and not done.stdout


@pytest.mark.parametrize("suffix", [".json", ".csv", ".md", ".tex", ".txt"])
def test_an_earlier_report_beside_a_run_is_replaced(release, tmp_path, suffix):
    run = hand_made_run(tmp_path / "run", release)
    output.save(score_release(release), path := run / f"scores{suffix}")
    earlier = path.read_bytes()
    output.save(score_release(release, run), path)
    assert path.read_bytes() != earlier
