"""The samples are never regenerated: they stand for what users have on their disks."""

from pathlib import Path

import pytest

from pumpire_studio import score_release, verify_release

SAMPLES = Path(__file__).parent / "format-1"


@pytest.mark.parametrize("run", ["run", "results.json"])
def test_a_release_run_and_results_in_format_1_still_score(run):
    assert verify_release(SAMPLES / "release").faults == []
    scores = score_release(SAMPLES / "release", [SAMPLES / run]).splits["normal"]
    assert [scores[name].metrics["re"] for name in ("sensor", "Too far")] == pytest.approx([0.02, 0.122], abs=1e-6)
