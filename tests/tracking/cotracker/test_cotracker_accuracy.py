import numpy as np
import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.progress import silent
from pumpire_studio.scenes.recording import Recording, write_recording
from pumpire_studio.simulation.simulator import SimulatedClip
from pumpire_studio.tracking.cotracker.propagator import CoTracker3
from pumpire_studio.tracking.cotracker.setup import obstacle, set_up_cotracker


@pytest.mark.weights
def test_trained_weights_land_within_reach_of_the_centring_stage(tmp_path):
    """Uses the weights in PUMPIRE_COTRACKER_DIR if there are any, and else downloads them."""
    if obstacle():
        try:
            set_up_cotracker()
        except PumpireError as error:
            pytest.skip(str(error))
    clip = SimulatedClip(frames=64)
    write_recording(tmp_path / "frames.h5", clip.info, clip)
    anchors = {name: {32: point.position} for name, point in clip.truth(32).items()}
    with Recording(tmp_path / "frames.h5") as recording:
        proposals = CoTracker3(recording).propose(recording.numbers, anchors, silent)
    errors = [
        np.hypot(*np.subtract(proposals[name][frame].position, point.position))
        for frame in range(len(clip))
        for name, point in clip.truth(frame).items()
    ]
    assert np.median(errors) < 3
    assert np.percentile(errors, 95) < 8
