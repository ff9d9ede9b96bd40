import numpy as np
import pytest

from pumpire_studio.core.errors import Cancelled, PumpireError
from pumpire_studio.core.progress import silent
from pumpire_studio.scenes.recording import Recording, write_recording
from pumpire_studio.simulation.simulator import SimulatedClip
from pumpire_studio.tracking.cotracker.propagator import MAX_FRAMES, CoTracker3, _best
from pumpire_studio.tracking.cotracker.setup import weights_path
from pumpire_studio.tracking.proposals import Proposal
from tests.tracking.cotracker.cotracker_support import save_weights, stock_predictor

torch = pytest.importorskip("torch")
FRAMES = (0, 3, 4, 9)


@pytest.fixture(scope="module")
def clip():
    return SimulatedClip(frames=10, width=640, height=360)


@pytest.fixture(scope="module")
def recording(clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cotracker")
    write_recording(folder / "frames.h5", clip.info, clip)
    with pytest.MonkeyPatch.context() as patch, Recording(folder / "frames.h5") as opened:
        patch.setenv("PUMPIRE_COTRACKER_DIR", str(folder))
        save_weights(weights_path())
        yield opened


@pytest.fixture(scope="module")
def tracker(recording):
    return CoTracker3(recording)


def stock_proposals(recording, queries):
    """Positions (frames, queries, 2) and visibility (frames, queries), from (frame, point) queries."""
    video = torch.tensor(np.stack([recording.color(frame) for frame in FRAMES])).permute(0, 3, 1, 2)[None].float()
    asked = torch.tensor([[(FRAMES.index(frame), *point) for frame, point in queries]])
    backwards = any(frame != FRAMES[0] for frame, _ in queries)  # otherwise stock discards that whole pass
    positions, visible = stock_predictor()(video, asked, backward_tracking=backwards)
    return positions[0].numpy(), visible[0].numpy()


def encoded_frames(tracker, frames, anchors):
    totals = {}
    tracker.propose(frames, anchors, lambda stage, done, total: totals.update({stage: total}))
    return totals["Encoding frames"]


@pytest.mark.parametrize("anchor", [0, 4, 9], ids=["first", "middle", "last"])
def test_proposals_equal_the_stock_predictors(clip, recording, tracker, anchor):
    points = {name: point.position for name, point in clip.truth(anchor).items()} | {"corner": (638.5, 0.25)}
    ours = tracker.propose(FRAMES, {name: {anchor: point} for name, point in points.items()}, silent)
    positions, visible = stock_proposals(recording, [(anchor, point) for point in points.values()])
    assert np.abs(positions - list(points.values())).max() > 2, "the network must move points for this to mean anything"
    assert np.abs(positions - [[ours[name][frame].position for name in points] for frame in FRAMES]).max() < 0.05
    assert visible.tolist() == [[ours[name][frame].visible for name in points] for frame in FRAMES]


def test_several_anchors_are_tracked_together(clip, recording, tracker):
    queries = [(frame, clip.truth(frame)[name].position) for name, frame in (("A", 0), ("A", 9), ("B", 3))]
    ours = tracker.propose(FRAMES, {"A": dict(queries[1::-1]), "B": dict(queries[2:]), "unclicked": {}}, silent)
    positions, visible = stock_proposals(recording, queries)
    assert not visible.all() and visible.sum() > len(queries)
    assert set(ours) == {"A", "B"}
    for row, frame in enumerate(FRAMES):
        for name, columns in (("A", [0, 1]), ("B", [2])):
            column = min(columns, key=lambda c: (not visible[row, c], abs(queries[c][0] - frame)))
            assert ours[name][frame].position == pytest.approx(positions[row, column], abs=0.05)


@pytest.mark.parametrize(
    ("seen_from", "frame", "expected"),
    [((0, 10, 20), 4, 0), ((0, 10, 20), 6, 10), ((0, 20), 6, 0), ((20,), 6, 10), ((0, 10, 20), 10, 10), ((0,), 25, 20)],
)
def test_a_frame_takes_the_nearer_neighbouring_anchor_that_sees_it(seen_from, frame, expected):
    by_anchor = {anchor: {frame: Proposal((anchor, 0), anchor in seen_from)} for anchor in (0, 10, 20)}
    assert _best(by_anchor, frame).position[0] == expected


def test_a_frame_is_encoded_once_even_across_a_cancel(recording):
    def cancel_after_one_frame(stage, done, total):
        if (stage, done) == ("Encoding frames", 1):
            raise Cancelled

    fresh = CoTracker3(recording)
    with pytest.raises(Cancelled):
        fresh.propose((0, 1), {"A": {0: (50, 50)}}, cancel_after_one_frame)
    assert encoded_frames(fresh, (0, 1), {"A": {0: (50, 50)}}) == 1
    assert encoded_frames(fresh, (0, 1), {"A": {0: (50, 50), 1: (60, 50)}}) == 0
    assert encoded_frames(fresh, (1, 2), {"A": {1: (60, 50)}}) == 1
    weights_path().touch()
    assert encoded_frames(fresh, (1,), {"A": {1: (60, 50)}}) == 1


def test_too_many_frames_are_refused(tracker):
    with pytest.raises(PumpireError, match=f"at most {MAX_FRAMES} frames"):
        tracker.propose(range(MAX_FRAMES + 1), {"A": {0: (50, 50)}}, silent)


def test_it_says_why_it_cannot_run(recording, tmp_path, monkeypatch):
    monkeypatch.setenv("PUMPIRE_COTRACKER_DIR", str(tmp_path))
    with pytest.raises(PumpireError, match="setup-cotracker"):
        CoTracker3(recording)


@pytest.mark.parametrize("fault", ["CUDA error: no kernel image is available", "MPS backend out of memory"])
def test_a_gpu_that_fails_is_explained_with_the_way_to_the_processor(tracker, monkeypatch, fault):
    def fail(*arguments):
        raise RuntimeError(fault)

    monkeypatch.setenv("PUMPIRE_DEVICE", "cuda")
    monkeypatch.setattr("pumpire_studio.tracking.cotracker.propagator._load", fail)
    with pytest.raises(PumpireError, match="PUMPIRE_DEVICE=cpu"):
        tracker.propose((0, 1), {"A": {0: (50, 50)}}, silent)
