"""The real transformers networks and processors: tiny ones with random weights, and trained ZoeDepth on request."""

import json

import cv2
import numpy as np
import pytest

from pumpire_studio.core.camera import Intrinsics, back_project
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.release.landmarks import Landmarks, encode_landmarks, landmarks_path
from pumpire_studio.scoring.evaluation.score import score_release
from pumpire_studio.scoring.models.lookup import find_model
from pumpire_studio.scoring.predict import predict
from pumpire_studio.scoring.reports.output import save
from tests.publishing.support import foreign_release, write_png

pytest.importorskip("torchvision", reason="needs the models extra")
transformers = pytest.importorskip("transformers", reason="needs the models extra")
torch = pytest.importorskip("torch")

ENCODER = {"hidden_size": 8, "num_hidden_layers": 4, "num_attention_heads": 2, "image_size": 32, "patch_size": 16}
SMALL = {"size": {"height": 64, "width": 64}}


def saved(folder, config, processor):
    torch.manual_seed(0)
    transformers.AutoModelForDepthEstimation.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def dpt_like(config_type, **options):
    backbone = transformers.Dinov2Config(**ENCODER, out_indices=[1, 2, 3, 4], reshape_hidden_states=False)
    sizes = {"reassemble_hidden_size": 8, "neck_hidden_sizes": [4] * 4, "fusion_hidden_size": 8, "head_hidden_size": 4}
    return config_type(backbone_config=backbone, patch_size=16, **sizes, **options)


def test_metric_depth_anything_is_scored_with_the_datasets_k(tmp_path):
    config = dpt_like(transformers.DepthAnythingConfig, depth_estimation_type="metric", max_depth=4)
    model, release = (
        saved(tmp_path / "tiny", config, transformers.DPTImageProcessor(**SMALL)),
        foreign_release(tmp_path / "r"),
    )
    board = score_release(release, [predict(release, tmp_path / "run", model, device="cpu").path])
    assert (board.runs["tiny"].setting, board.runs["tiny"].intrinsics) == ("image estimation", "dataset")
    # An untrained head gives half of max_depth: 2 m, for a wall at 1 m.
    assert board.splits["all"]["tiny"].metrics["re"] == pytest.approx(1, abs=0.05)


def test_promptda_is_given_its_prompt_in_metres(tmp_path):
    config = dpt_like(transformers.PromptDepthAnythingConfig, depth_estimation_type="metric")
    model = find_model(saved(tmp_path, config, transformers.PromptDepthAnythingImageProcessor(**SMALL)), "cpu")
    prompt = np.linspace(2, 3, 48 * 64, dtype=np.float32).reshape(48, 64)
    depth = model.function(np.zeros((48, 64, 3), np.uint8), prompt, None)["depth"]
    assert (model.tasks, depth.shape) == (("completion",), (48, 64))
    assert 2 < depth.min() <= depth.max() < 3


def test_depth_pro_gives_k_from_its_field_of_view(tmp_path):
    encoders = {f"{part}_model_config": transformers.Dinov2Config(**ENCODER) for part in ("image", "patch", "fov")}
    config = transformers.DepthProConfig(
        **encoders,
        patch_size=32,
        fusion_hidden_size=8,
        intermediate_hook_ids=[1, 0],
        intermediate_feature_dims=[8, 8],
        scaled_images_ratios=[0.5, 1.0],
        scaled_images_overlap_ratios=[0.0, 0.0],
        scaled_images_feature_dims=[8, 8],
        num_fov_head_layers=1,
        use_fov_model=True,
    )
    network = transformers.DepthProForDepthEstimation(config)
    last = network.fov_model.head.layers[-1]
    last.weight.data[:], last.bias.data[:] = 0, 90  # whatever it sees, a field of view of 90°
    network.save_pretrained(tmp_path)
    transformers.DepthProImageProcessor(**SMALL).save_pretrained(tmp_path)
    model = find_model(str(tmp_path), "cpu")
    output = model.function(np.zeros((48, 64, 3), np.uint8))
    assert (model.predicts_k, output["depth"].shape) == (True, (48, 64))
    np.testing.assert_allclose(output["K"], [[32, 0, 31.5], [0, 32, 23.5], [0, 0, 1]], rtol=1e-5)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("DepthAnythingConfig", "relative depth"),
        ("DPTConfig", "relative depth"),
        ("DepthProConfig", "relative depth"),
        ("BertConfig", "not known to give depth in metres"),
    ],
)
def test_other_models_are_refused_before_their_weights_are_fetched(tmp_path, config, cause):
    getattr(transformers, config)().save_pretrained(tmp_path)
    with pytest.raises(PumpireError, match=cause):
        find_model(str(tmp_path))


def tag_board_release(folder, data, frames):
    """Real frames. Its landmarks stand on the sensor's depth, which the tape confirms here to within 2%."""
    truth, source = json.loads((data / "tag-board.truth.json").read_bytes()), data / "tag-board"
    camera = Intrinsics.model_validate_json((source / "intrinsics.json").read_bytes())
    labels = [{name: (at["u"], at["v"]) for name, at in truth["frames"][frame].items()} for frame in frames]
    scene = {"intrinsics": camera.model_dump(), "frames": [{"points": points} for points in labels]}
    foreign_release(folder, [0] * len(frames), pairs=[{"stickers": ["A", "B"], "length_m": truth["length_m"]}], **scene)
    grid = np.dstack(np.meshgrid(range(40, 640, 40), range(40, 480, 40))).reshape(-1, 2)
    depths = np.full((len(frames), len(frames), len(grid)), np.nan)  # each frame has points of its own
    for index, frame in enumerate(frames):
        depth = cv2.imread(source / f"depth/{frame:06d}.png", cv2.IMREAD_UNCHANGED)
        write_png(folder / f"scenes/desk/depth/{index:06d}.png", depth)
        write_png(folder / f"scenes/desk/rgb/{index:06d}.png", cv2.imread(source / f"color/{frame:06d}.jpg"))
        depths[index, index] = depth[grid[:, 1], grid[:, 0]] / 1000
    read = (depths > 0).any(axis=0)
    pixels, depths = np.tile(grid, (len(frames), 1, 1))[read], depths[:, read]
    landmarks = Landmarks(
        points=back_project(pixels, np.nanmax(depths, axis=0), camera.matrix),
        sigma_m=np.full(len(pixels), 0.005),
        pixels=pixels + 0 * depths[..., None],
        depths=depths,
        chords=np.array([(start, start + 50) for start in range(50)]),
        poses=np.tile(np.eye(4), (len(frames), 1, 1)),
    )
    (folder / landmarks_path("desk")).write_bytes(encode_landmarks(landmarks))
    return folder


@pytest.mark.weights
def test_trained_zoedepth_is_run_scored_and_diagnosed_on_real_frames(tmp_path, shared_data):
    release = tag_board_release(tmp_path / "release", shared_data, frames=(0, 45, 90))
    board = score_release(release, [predict(release, tmp_path / "run", "Intel/zoedepth-nyu-kitti", name="Zoe").path])
    verdict, sensor = board.diagnoses["all"]["Zoe"], board.diagnoses["all"]["sensor"]
    assert abs(sensor.figures.bias) < 0.02
    # These weights are right about the far wall, and take the board, which is nearer than they know, for a larger one.
    assert abs(verdict.figures.by_range[-1].bias) < 0.2
    assert verdict.figures.depth_ratio == pytest.approx(2.47, rel=0.1)
    assert "scale" in verdict.faults and verdict.re_corrected < 0.15
    save(board, tmp_path / "report.html")
    assert "Zoe †" in (tmp_path / "report.html").read_text("utf-8")
