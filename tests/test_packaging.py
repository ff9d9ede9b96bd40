import shutil
import subprocess
import sys
import zipfile


def test_the_wheel_holds_every_module_and_resource(tmp_path, request):
    root, source = request.config.rootpath, tmp_path / "source"
    homes = {"pumpire_studio": "pumpire_studio", "resources": "pumpire_studio/resources"}
    for folder in homes:
        shutil.copytree(root / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(root / name, source)
    wanted = {
        f"{home}/{path.relative_to(source / folder).as_posix()}"
        for folder, home in homes.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == wanted
