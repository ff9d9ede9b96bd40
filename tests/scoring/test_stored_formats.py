"""The samples are never regenerated: they stand for what users have on their disks."""

from pathlib import Path

import pytest

from pumpire_studio import score_release, verify_release


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("run", ["run", "results.json"])
def test_a_stored_release_run_and_results_still_score(run, version):
    samples = Path(__file__).with_name(f"format-{version}")
    assert verify_release(samples / "release").faults == []
    scores = score_release(samples / "release", [samples / run]).splits["normal"]
    assert [scores[name].metrics["re"] for name in ("sensor", "Too far")] == pytest.approx([0.02, 0.122], abs=1e-6)


@pytest.mark.parametrize("run", ["run", "results.json"])
def test_format_2_keeps_its_derived_chords_and_stays_verified(run):
    samples = Path(__file__).with_name("format-2")
    board = score_release(samples / "release", [samples / run])
    assert board.runs["Too far"].verified
    assert board.derived.splits["normal"]["Too far"].metrics["re"] == pytest.approx(0.122, abs=1e-6)
