import shutil
import subprocess
import sys
import zipfile
from collections import Counter


def test_the_wheel_holds_every_module_and_resource(tmp_path, request):
    root, source = request.config.rootpath, tmp_path / "source"
    shutil.copytree(root / "pumpire_studio", source / "pumpire_studio", ignore=shutil.ignore_patterns("__pycache__"))
    wanted = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(root / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == wanted


def test_no_folder_is_crowded(request):
    tops = (request.config.rootpath / name for name in ("pumpire_studio", "tests", "benchmarks"))
    counts = Counter(file.parent for top in tops for file in top.rglob("*.py"))
    assert [folder for folder, count in counts.items() if count > 16] == []
