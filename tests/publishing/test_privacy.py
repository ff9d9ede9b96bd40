import cv2
import numpy as np
import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.masks import Region
from pumpire_studio.privacy.actions import dismiss_faces, mask_faces, mask_scene, remove_mask
from pumpire_studio.privacy.boxes import grown
from pumpire_studio.publishing.export import export_release
from pumpire_studio.publishing.reopening import reopen_release
from pumpire_studio.publishing.verify import verify_release
from pumpire_studio.release.reader import Release
from pumpire_studio.review.actions import approve_scene, withdraw_approval
from pumpire_studio.review.approval import NeedsReason
from pumpire_studio.scenes.scene import Scene
from tests.privacy.support import portrait_scene, walk
from tests.publishing.support import card_of, contents, edit_scene, write_png


def assert_blank(release, faces):
    scene = Release(release).scene("street")
    assert len(scene) == len(faces)
    for index, face in enumerate(faces):
        if face:
            part = np.s_[face[1] : face[3], face[0] : face[2]]
            assert (np.ptp(scene.rgb(index)[part]), scene.depth(index)[part].max()) == (0, 0)


def test_one_drawn_box_blanks_every_picture_and_the_workspace_keeps_its_pixels(tmp_path):
    faces = portrait_scene(folder := tmp_path / "workspace/street", walk(13))
    unmasked = export_release(folder.parent, tmp_path / "unmasked")
    assert any("not screened for faces" in warning for warning in unmasked.warnings)
    mask_scene(folder, 6, grown(faces[6], 0.2))
    masked = export_release(folder.parent, tmp_path / "masked")
    assert_blank(masked.path, faces)
    assert (masked.changes, verify_release(masked.path).ok) == ({"street": "changed: masks, images"}, True)
    assert "1 mask in 1 scene: 0 on faces that the detector found, and 1 drawn" in card_of(masked)
    x0, y0, x1, y1 = 2 * np.array(faces[6])
    example = cv2.imread(str(masked.path / "example.jpg"))[y0:y1]
    assert (np.ptp(example[:, x0:x1]), example[:, 640 + x0 : 640 + x1].max()) == (0, 0)
    with Scene(folder) as scene:
        np.testing.assert_array_equal(scene.recording.color(6), Release(unmasked.path).scene("street").rgb(6))
    write_png(masked.path / "scenes/street/depth/000006.png", np.full((240, 320), 1000, np.uint16))
    assert any("not blank where a mask is listed" in fault for fault in verify_release(masked.path).faults)


@pytest.mark.slow
def test_a_face_stops_an_earlier_approval_a_draft_and_approval_itself(face_model, tmp_path):
    faces = portrait_scene(folder := tmp_path / "workspace/street", walk(13))
    for draft in (False, True):
        with pytest.raises(PumpireError, match=r"street: A face shows in .*\(faces\)"):
            export_release(folder.parent, tmp_path / "out", draft=draft)
        withdraw_approval(folder)
    with pytest.raises(NeedsReason, match="A face shows"):
        approve_scene(folder)
    approve_scene(folder, "They agreed")
    assert "**Released with faces showing**" in card_of(export_release(folder.parent, tmp_path / "overridden"))
    mask_faces(folder)
    masked = export_release(folder.parent, tmp_path / "masked")
    assert_blank(masked.path, faces)
    assert "Every frame was screened" in card_of(masked) and "faces showing" not in card_of(masked)
    remove_mask(folder, 1)
    with pytest.raises(PumpireError, match="A face shows"):
        export_release(folder.parent, tmp_path / "out")


def test_reopening_keeps_masks_and_dismissals(face_model, tmp_path):
    portrait_scene(folder := tmp_path / "workspace/street", walk(10))
    dismiss_faces(folder)
    edit_scene(folder, masks=(Region(anchors={2: (5, 200, 50, 230)}),))
    first = export_release(folder.parent, tmp_path / "first")
    assert "Left visible by a person's choice: 1 finding" in card_of(first)
    reopen_release(first.path, tmp_path / "reopened")
    assert contents(export_release(tmp_path / "reopened", tmp_path / "second").path) == contents(first.path)


def test_a_frame_whose_sticker_is_masked_is_left_out_and_counted(workspace, tmp_path):
    edit_scene(workspace / "desk", masks=(Region(anchors={3: (5, 15, 20, 25)}),))
    exported = export_release(workspace, tmp_path / "out")
    assert exported.frames["desk"] == 11
    assert "desk: A mask covers A in frame 3, which a release leaves out." in exported.warnings
    assert "a mask covered a labelled point: 1 frame" in card_of(exported)


def test_a_mask_that_nobody_has_looked_at_stops_its_scene(workspace, tmp_path):
    edit_scene(
        workspace / "desk", masks=(Region(anchors={3: (0, 40, 9, 48)}, followed={4: (0, 35, 14, 48)}, unsure=(4,)),)
    )
    assert "(mask-unsure)" in export_release(workspace, tmp_path / "out").left_out["desk"]
