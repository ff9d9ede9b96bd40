import cv2
import numpy as np
import pytest

from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.privacy.actions import dismiss_faces, mask_faces, restore_faces
from pumpire_studio.privacy.boxes import overlap
from pumpire_studio.privacy.concerns import privacy_concerns
from pumpire_studio.privacy.detector import FaceDetector
from pumpire_studio.privacy.screening import screen
from pumpire_studio.scenes.scene import Scene
from tests.privacy.support import leaks, portrait_scene, walk, warnings, with_portrait
from tests.support import stored


def real_frame(shared_data, number):
    return cv2.imread(str(shared_data / f"tag-board/color/{number:06d}.jpg"), cv2.IMREAD_COLOR_RGB)


@pytest.mark.parametrize("face_px", [20, 60, 600])
def test_faces_are_found_from_20_px_up(face_model, shared_data, face_px):
    image = cv2.resize(real_frame(shared_data, 0), (1280, 720))
    face = with_portrait(image, 700, 350, face_px)
    (found,) = FaceDetector(face_model.read_bytes()).find(image)
    assert overlap(found, face) > 0.5


def test_a_real_desk_raises_no_alarm(face_model, shared_data):
    detector = FaceDetector(face_model.read_bytes())
    assert [number for number in range(0, 99, 7) if detector.find(real_frame(shared_data, number))] == []


def test_one_answer_holds_through_the_take(face_model, tmp_path):
    faces = portrait_scene(folder := tmp_path / "street", walk())
    assert set(warnings(folder)["faces"]) >= set(range(4, 20))
    assert (len(dismiss_faces(folder, frame=10).dismissed_faces), warnings(folder)) == (1, {})
    restore_faces(folder)
    assert "faces" in warnings(folder)
    annotation = mask_faces(folder)
    assert (len(annotation.masks), leaks(annotation, faces), warnings(folder)) == (1, [], {})


def test_a_face_that_is_picked_at_the_edge_is_known_by_a_whole_view(face_model, tmp_path):
    faces = portrait_scene(folder := tmp_path / "street", [(-40 + 9 * i, 150, 44) for i in range(16)])
    (mask,) = mask_faces(folder, frame=warnings(folder)["faces"][0]).masks
    assert min(mask.anchors.values())[0] > 0
    assert (leaks(stored(folder), faces), warnings(folder)) == ([], {})


def test_dismissing_one_face_leaves_the_other(face_model, tmp_path):
    def another(image, index):
        if index >= 6:
            with_portrait(image, 250, 170, 30)

    portrait_scene(folder := tmp_path / "street", [(80 + 2 * i, 150, 36) for i in range(10)], in_front=another)
    dismiss_faces(folder, frame=0)
    assert warnings(folder) == {"faces": (6, 7, 8, 9)}


def test_findings_are_kept_by_content_even_after_a_cancel(face_model, tmp_path, monkeypatch):
    def cancel(stage, done, total):
        if done == 3:
            raise Cancelled

    portrait_scene(tmp_path / "street", walk(8))
    portrait_scene(tmp_path / "other", walk(8, y=100))
    with Scene(tmp_path / "street") as scene, pytest.raises(Cancelled):
        screen(scene.recording, range(8), cancel)
    monkeypatch.setenv("PUMPIRE_FACE_MODEL", str(tmp_path / "absent"))
    with Scene(tmp_path / "street") as scene:
        kept = screen(scene.recording, range(3))
    assert (list(kept.faces), len(kept.faces[2]), kept.why_not) == ([0, 1, 2], 1, None)
    (tmp_path / "street/cache").rename(tmp_path / "other/cache")
    with Scene(tmp_path / "other") as scene:
        assert "absent" in screen(scene.recording, [2]).why_not


def test_screening_that_could_not_run_says_so(tmp_path):
    portrait_scene(tmp_path / "street", walk(3))
    with Scene(tmp_path / "street") as scene:
        (concern,) = privacy_concerns(scene.recording, scene.annotation)
    assert (concern.code, concern.level) == ("faces-unscreened", "note")
    with pytest.raises(PumpireError, match="face detector cannot be read"):
        mask_faces(tmp_path / "street")


@pytest.mark.parametrize("size", [(1, 1), (48, 64), (5, 2000)])
def test_any_size_of_image_can_be_screened(face_model, size):
    assert FaceDetector(face_model.read_bytes()).find(np.zeros((*size, 3), np.uint8)) == []
