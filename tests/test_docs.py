"""The manual's commands and snippets run as printed, page by page."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pumpire_studio import export_release, make_demo
from pumpire_studio.release.format import Manifest, SceneRecord
from pumpire_studio.scoring.runs.format import RunDocument
from pumpire_studio.simulation.simulator import SimulatedClip
from tests.clips import tracked_scene

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_MORE = re.compile(r"\./run|pip install|cotracker|benchmarks")  # an installation, trained weights or minutes


def runnable_blocks(page):
    blocks = re.findall(
        r"(?:Save this as `(\S+)`[^`]*)?```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL
    )
    return [block for block in blocks if block[1] in ("sh", "python") and not NEEDS_MORE.search(block[2])]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """Made once for all the pages, whose own command then finds its scenes there."""
    yield (folder := make_demo(tmp_path_factory.mktemp("demo")))
    shutil.rmtree(folder)


@pytest.mark.parametrize("page", [page for page in PAGES if runnable_blocks(page)], ids=lambda page: page.stem)
def test_a_pages_examples_run(page, tmp_path, request):
    blocks = runnable_blocks(page)
    code = "".join(text for _, _, text in blocks)
    if "demo" in code:
        shutil.copytree(request.getfixturevalue("demo"), tmp_path / "demo")
    if "RELEASE" in code:
        tracked_scene(tmp_path / "WORKSPACE" / "desk", SimulatedClip(frames=12, width=320, height=180))
        if "WORKSPACE" not in code:
            export_release(tmp_path / "WORKSPACE", tmp_path / "RELEASE")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment["HF_HOME"] = str(tmp_path / "hub")
    for file, language, text in blocks:
        if file:
            (tmp_path / file).write_text(text)
        command = ["bash", "-ec", text] if language == "sh" else [sys.executable, "-c", text]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{text}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_files_are_valid():
    examples = re.findall(r"```json\n(.*?)```", (ROOT / "docs/release-format.md").read_text("utf-8"), re.DOTALL)
    for model, text in zip((Manifest, SceneRecord, RunDocument), examples, strict=True):
        assert model.model_validate_json(text).model_fields_set == json.loads(text).keys()
