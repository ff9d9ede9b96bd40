import json

import pytest

from pumpire_studio.core.annotation import AuditClick, Pair
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.labels import Label
from pumpire_studio.publishing.details import Details
from pumpire_studio.publishing.export import export_release
from pumpire_studio.publishing.versions import Dataset, ReleaseState
from pumpire_studio.release.format import VersionChanges
from tests.publishing.support import card_of, edit_scene, relabel
from tests.support import A, labelled_scene


def test_the_card_is_written_from_the_data(workspace, tmp_path):
    clicks = tuple(AuditClick(frame=frame, sticker="A", position=(A[0] + 0.3, A[1] + 0.4)) for frame in (2, 5))
    pairs = (Pair(stickers=("A", "B"), readings_m=(0.499, 0.5, 0.501)),)
    edit_scene(workspace / "desk", environment="indoor", pairs=pairs, audit=clicks, pinned=(4,))
    edit_scene(workspace / "glass", surfaces=("transparent",), chosen=tuple(range(2, 12)), excluded=(1,), trim=(1, 11))
    relabel(workspace / "desk", 0, "A", Label(position=A, origin="snapped"))
    card = card_of(export_release(workspace, tmp_path / "out", name="<b>桌子</b> | *x*"))
    for expected in (
        "# &lt;b&gt;桌子&lt;/b&gt; \\| \\*x\\*",
        "| indoor | 1 | 0 | 1 |",
        "| transparent | 0 | 1 | 1 |",
        "| normal | 1 | 0.000 | 0.000 | 0.000 | 0.000 | 100.00 |",
        "1.00 mm, and the widest spread is 2.00 mm",
        "| Tracked by the built-in tracker | 43 | 97.7% |",
        "2 blind second clicks in 1 scene: median 0.50 px",
        "1 excluded, 1 swapped in, and 1 trimmed",
        "| Test camera | 64×48 | 44° | 2 |",
        "| Range (m) | 0.70 | 1.00 | 1.00 | 1.00 | 1.50 |",
        "| Angle (°) | 0 | 0 | 0 | 0 | 0 |",
        "**The frames were not screened for faces**",
        "have not chosen a licence",
    ):
        assert expected in card
    assert "\nlicense" not in card


def test_the_workspace_remembers_the_details_and_they_stay_text(workspace, tmp_path):
    details = {"name": "Desks", "license": "MIT", "authors": "A. Author; <i>Lab</i>", "contact": "desks@example.org"}
    details |= {"description": "- Two\r\ndesks.\r\n\r\n# [x](y)", "collection": "At noon.", "citation": "@a{\n```\n}"}
    export_release(workspace, tmp_path / "first", **details)
    second = export_release(workspace, tmp_path / "second", contact="")
    for expected in (
        "# Desks\n\n\\- Two desks.\n\n\\# \\[x\\](y)\n",
        "**Authors:** A. Author; &lt;i&gt;Lab&lt;/i&gt;",
        "**Licence:** MIT",
        "At noon.",
        "````\n@a{\n```\n}\n````",
        "### 1.0.1, since 1.0.0\n\nNo scene changed.",
    ):
        assert expected in card_of(second)
    assert "example.org" not in card_of(second)
    assert json.loads((second.path / "croissant.json").read_bytes())["creator"][0]["name"] == "A. Author"
    with pytest.raises(PumpireError, match="printable"):
        export_release(workspace, tmp_path / "third", contact="\x1b[2J")


def test_a_new_version_says_which_scenes_changed_and_how(workspace, release, tmp_path):
    relabel(workspace / "desk", 3, "A", Label(position=(A[0] + 0.3, A[1] + 0.4), origin="placed"))
    edit_scene(workspace / "desk", pairs=(Pair(stickers=("A", "B"), readings_m=(0.502,)),))
    edit_scene(workspace / "glass", chosen=tuple(range(1, 12)))
    assert export_release(workspace, tmp_path / "draft", draft=True).version == "1.0.1"
    second = export_release(workspace, tmp_path / "second")
    assert (second.version, second.changes) == (
        "1.0.1",
        {
            "desk": "tape A–B from 50 cm to 50.2 cm; 1 label moved, by up to 0.50 px",
            "glass": "1 frame removed; changed: video groups, images",
        },
    )
    assert card_of(export_release(workspace, tmp_path / "again")) == card_of(second)
    (workspace / "desk").rename(workspace / "table")
    labelled_scene(workspace / "wall")
    card = card_of(export_release(workspace, tmp_path / "third"))
    assert (
        "### 1.1.0, since 1.0.1\n\n- **table**: renamed from desk; changed: video groups.\n- **wall**: added." in card
    )
    assert "- **glass**: 1 frame removed" in card


def test_a_number_is_never_silently_given_to_other_content(workspace, release, tmp_path):
    edit_scene(workspace / "desk", environment="indoor")
    assert "exported before" in export_release(workspace, tmp_path / "out", version="1.0.0").warnings[-1]
    assert export_release(workspace, tmp_path / "other", name="Another dataset").version == "1.0.0"


@pytest.mark.parametrize(
    ("earlier", "proposed"),
    [(["v1.9.9"], "v1.9.10"), (["2027-01"], "2027-02"), (["beta"], "beta.1"), (["1.0.1", "1.0.0"], "1.0.2")],
)
def test_the_next_number(earlier, proposed):
    dataset = Dataset(history=tuple(VersionChanges(version=version) for version in earlier))
    assert dataset.propose(ReleaseState(details=Details(), scenes={})) == proposed
