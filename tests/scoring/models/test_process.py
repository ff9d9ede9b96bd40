"""Models in a real second interpreter, which has numpy and nothing else."""

import os
import subprocess
import sys
import sysconfig
import textwrap
import venv
from pathlib import Path

import numpy as np
import pytest

from pumpire_studio import Cancelled, PumpireError, predict
from tests.publishing.support import foreign_release
from tests.scoring.support import figures
from tests.support import studio

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links and signals")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("an environment"), symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for part in Path(np.__file__).parent.parent.glob("numpy*"):
        (packages / part.name).symlink_to(part)
    assert subprocess.run([folder / "bin/python", "-c", "import pydantic"], capture_output=True).returncode
    return folder


@pytest.fixture
def run(tmp_path, monkeypatch, environment):
    """Predicts with a model whose body is given."""
    monkeypatch.chdir(tmp_path)
    foreign_release(tmp_path / "release")

    def run(body, **options):
        Path("model.py").write_text(f"import os, sys\ndef f(rgb, depth, K):\n{textwrap.indent(body, '    ')}\n")
        return predict("release", "run", "model:f", **{"python": environment} | options)

    return run


def test_it_scores_as_in_our_own_and_may_use_the_camera_helpers(run, environment):
    Path("mine.py").write_text(
        "from pumpire_studio.scoring.cameras import k_from_fov\n"
        "def f(rgb):\n rgb += 1\n return 1 + rgb[:, ::2, ::2, 0] / 8, k_from_fov(50, 32, 24)\n"
    )
    options = ("--model", "mine:f", "--input", "video")
    assert studio("predict", "release", "theirs", *options, "--python", environment / "bin/python").returncode == 0
    predict("release", "ours", "mine:f", input="video")
    assert figures("release", Path("theirs")) == figures("release", Path("ours"))
    assert predict("release", "theirs", "mine:f", input="video").kept == 1


def test_whatever_it_prints_is_passed_on_and_harms_nothing(run, environment, tmp_path):
    (wrapper := tmp_path / "wrapper").write_text(f'#!/bin/sh\necho activating\nexec "{environment}/bin/python" "$@"\n')
    wrapper.chmod(0o755)
    lines, body = [], "print('hello')\nos.write(1, b'\\xff from C\\n')\nassert not sys.stdin.read()\nreturn depth"
    assert run(body, python=wrapper, log=lines.append).made == 4
    assert lines[:2] == ["activating\n", "hello\n"] and lines[2].endswith(" from C\n") and len(lines) == 9


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise ValueError('bad\\nadvice')", r"model:f failed \(ValueError: bad\)"),
        ("raise RuntimeError('CUDA out of memory')", "ran out of memory"),
        ("bytearray(2**60)", r"ran out of memory \(MemoryError\)"),
        ("os.kill(os.getpid(), 9)", "was killed, most likely for running out of memory"),
        ("os.kill(os.getpid(), 11)", r"crashed \(Segmentation fault"),
        ("sys.exit('no licence')", r"exit code 1 \(no licence\)"),
        ("return 'far'", "not one array of numbers"),
    ],
)
def test_a_failure_is_named_and_the_run_resumes(run, fault, cause):
    body = f"if rgb.max() == 2 and not os.path.exists('mended'): {fault}\nreturn depth"
    with pytest.raises(PumpireError, match=f"{cause}.* at desk/000002"):
        run(body)
    Path("mended").touch()
    assert run(body).kept == 2


def test_cancelling_ends_a_model_in_mid_call(run):
    def progress(*_):
        if Path("pid").exists():
            raise Cancelled

    with pytest.raises(Cancelled):
        run("open('p', 'w').write(str(os.getpid()))\nos.rename('p', 'pid')\nwhile True: pass", progress=progress)
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


def test_an_interpreter_that_cannot_serve_is_named(run, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    for python, cause in (("bare", "cannot run a model.*No module named 'numpy'"), ("release", "is not a Python")):
        with pytest.raises(PumpireError, match=cause):
            run("return depth", python=python)
    with pytest.raises(PumpireError, match="cannot be sent to another interpreter"):
        predict("release", "run", lambda rgb: rgb, python=sys.executable)
