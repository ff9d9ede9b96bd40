import pytest

from pumpire_studio.capture.importers.importing import import_scene
from pumpire_studio.capture.importers.kinds import source_kind
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.publishing.export import export_release
from tests.capture.importers.image_folders import colour_image, image_folder, save
from tests.support import labelled_scene


def test_each_kind_of_source_is_told_apart(tmp_path):
    labelled_scene(tmp_path / "workspace" / "depth test")
    for name in ("colour.png", "depth.png"):
        save(tmp_path / "workspace" / name, colour_image(1))
    export_release(tmp_path / "workspace", tmp_path / "release")
    import_scene(source=image_folder(tmp_path / "take"), scene=tmp_path / "take" / "scene", depth_scale=0.001)
    kinds = {"workspace": "workspace", "workspace/depth test": "scene", "release": "release"}
    for name, kind in (kinds | dict.fromkeys(("take", "gone.bag"), "recording")).items():
        assert source_kind(tmp_path / name) == kind
    for name, kind in kinds.items():
        with pytest.raises(PumpireError, match=f"is a {kind}"):
            import_scene(tmp_path / name, tmp_path / "new")
