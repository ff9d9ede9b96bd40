"""An export, read by the real tools."""

import datasets
import mlcroissant
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from pumpire_studio.publishing.export import export_release
from pumpire_studio.publishing.licences import hub_fields
from tests.support import A, B, labelled_scene

SCENES = {"007": 40_000, "train": 1000, "桌子 [1] & =x": 300}


@pytest.fixture
def published(tmp_path):
    for name, depth in SCENES.items():
        labelled_scene(tmp_path / "workspace" / name, (depth,) * 10)
    name = 'Desks: "a" #1'
    return export_release(tmp_path / "workspace", tmp_path / "out", name=name, license="CC BY 4.0", coco=True).path


def test_datasets_loads_it_with_depth_intact(published, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    splits = datasets.load_dataset(str(published), cache_dir=str(tmp_path / "cache"))
    assert {split: len(rows) for split, rows in splits.items()} == {"test": 30}
    for row in splits["test"]:
        assert np.unique(row["depth"]).tolist() == [SCENES[row["scene"]]]
        assert (row["image"].mode, row["u1"], row["v2"], row["length_m"]) == ("RGB", A[0], B[1], 0.5)


def test_croissant_validates_and_loads(published):
    dataset = mlcroissant.Dataset(published / "croissant.json")
    assert dataset.metadata.license == ["https://spdx.org/licenses/CC-BY-4.0.html"]
    labels, images = list(dataset.records("labels")), list(dataset.records("images"))
    assert {row["labels/scene"].decode() for row in labels} == set(SCENES)
    assert (labels[0]["labels/u2"], labels[0]["labels/length_m"]) == (B[0], 0.5)
    assert {row["images/file_name"] for row in images} == {row["labels/file_name"] for row in labels}
    assert images[0]["images/image"].size == (64, 48)


def test_pycocotools_evaluates_its_keypoints(published):
    truth = COCO(published / "coco_keypoints.json")
    assert truth.anns[1]["keypoints"] == [*A, 2, *B, 2]
    assert all((published / image["file_name"]).is_file() for image in truth.imgs.values())
    found = [{key: pair[key] for key in ("image_id", "category_id", "keypoints")} for pair in truth.anns.values()]
    evaluation = COCOeval(truth, truth.loadRes([pair | {"score": 1} for pair in found]), "keypoints")
    evaluation.params.kpt_oks_sigmas = np.full(2, 0.025)
    for step in (evaluation.evaluate, evaluation.accumulate, evaluation.summarize):
        step()
    assert evaluation.stats[0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("typed", "fields"),
    [
        ("CC BY-NC 4.0", {"license": "cc-by-nc-4.0"}),
        ("Ours: research only", {"license": "other", "license_name": "ours-research-only"}),
        (None, {}),
    ],
)
def test_licences_as_the_hub_names_them(typed, fields):
    assert hub_fields(typed) == fields


def test_datasets_never_serves_an_older_versions_labels_from_its_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    for version, length_m in (("old", 0.5), ("corrected", 0.51)):
        workspace = labelled_scene(tmp_path / version / "work" / "desk", length_m=length_m).parent
        release = export_release(workspace, tmp_path / version / "release").path
        rows = datasets.load_dataset(str(release), cache_dir=str(tmp_path / "cache"), split="test")
        assert rows[0]["length_m"] == length_m
