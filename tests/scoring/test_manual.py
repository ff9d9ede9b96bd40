"""The commands and snippets of the pages on releasing and scoring, in the order that a reader meets them."""

import json
import re
import shlex
import sys
from pathlib import Path

import datasets
from typer.testing import CliRunner

from pumpire_studio.cli.main import app
from pumpire_studio.release.format import Manifest, SceneRecord
from pumpire_studio.scoring.runs import RunDocument

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    return re.findall(r"```(\w*)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_every_command_and_snippet_runs(workspace, tmp_path, monkeypatch):
    workspace.rename(tmp_path / "scenes to export")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    for language, text in blocks("releasing.md") + blocks("scoring.md"):
        if "def estimate" in text:
            Path("my_model.py").write_text(text)
        elif language == "python":
            exec(text, {})
        else:
            for line in text.replace("\\\n", "").replace("WORKSPACE", "'scenes to export'").splitlines():
                assert CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False).exit_code == 0, line
    assert json.loads(Path("mine.json").read_bytes())["runs"][1]["name"] == "Flat wall"


def test_the_example_files_are_valid():
    examples = [text for language, text in blocks("release-format.md") if language == "json"]
    for model, text in zip((Manifest, SceneRecord, RunDocument), examples, strict=True):
        assert model.model_validate_json(text).model_fields_set == json.loads(text).keys()
