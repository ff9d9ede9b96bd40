"""The card's text."""

import json
import math
import re
from collections.abc import Sequence

import numpy as np

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES
from pumpire_studio.core.metrics import mean_metrics
from pumpire_studio.core.text.figures import FIGURE_TITLES, figure_cells
from pumpire_studio.core.text.markup import markdown_table, markdown_text, template
from pumpire_studio.publishing import licences
from pumpire_studio.publishing.card.example import EXAMPLE_FILE
from pumpire_studio.publishing.card.tally import UNTAGGED, Tally
from pumpire_studio.release.format import VersionChanges
from pumpire_studio.release.reader import Release

CARD_FILE = "README.md"
_SPLITS = ("normal", "hard", "all")
_ORIGINS = {
    "placed": "Placed by a person",
    "snapped": "Placed by a person, then snapped to the sticker's centre",
    "builtin": "Tracked by the built-in tracker",
    "found": "Found and tracked by the built-in tracker, with no click",
    "cotracker3": "Tracked by CoTracker3",
}
_SIZE_CATEGORIES = {10**3: "n<1K", 10**4: "1K<n<10K", 10**5: "10K<n<100K", 10**6: "100K<n<1M", math.inf: "1M<n<10M"}
_MOST_NAMES = 12


def dataset_card(release: Release, digest: str) -> str:
    """`datasets` keys its cache on the card's header. Without `digest`, it would serve an older version's labels."""
    manifest, tally = release.manifest, Tally()
    for name in manifest.scenes:
        tally.add(release.scene(name))
    header = {"pretty_name": manifest.name, **licences.hub_fields(manifest.license)}
    details = manifest.card_details
    return template("card.md").render(
        manifest=manifest,
        details=details,
        digest=digest,
        tally=tally,
        # JSON's strings are YAML's too.
        header={key: json.dumps(text, ensure_ascii=False) for key, text in header.items()},
        size_category=next(category for limit, category in _SIZE_CATEGORIES.items() if tally.counts["frames"] < limit),
        example_file=EXAMPLE_FILE,
        sizes=sorted({size for _, size in tally.cameras}),
        scene_table=_scene_table(tally),
        camera_table=_camera_table(tally),
        spread_table=_spread_table(tally),
        sensor_table=_sensor_table(tally),
        origin_table=_origin_table(tally),
        tape=_repeatability(tally.readings_m),
        audit=_summary(tally.audit_errors_px),
        held_out=_summary(100 * np.array(tally.held_out_errors)),
        chord_sigma=_summary(100 * np.concatenate([[], *tally.chord_sigmas])),
        masked=_summary(100 * np.array(tally.masked_shares)),
        fence="`" * max(3, 1 + max(map(len, re.findall("`*", details.citation)))),
        names=_names,
        grouped=_grouped_changes,
    )


def _names(scenes: Sequence[str]) -> str:
    more = f" and {len(scenes) - _MOST_NAMES} more" * (len(scenes) > _MOST_NAMES)
    return ", ".join(map(markdown_text, scenes[:_MOST_NAMES])) + more


def _grouped_changes(entry: VersionChanges) -> list[tuple[str, str]]:
    """The scenes that changed alike, every one by name, with how."""
    groups: dict[str, list[str]] = {}
    for scene, how in entry.scenes.items():
        groups.setdefault(how, []).append(scene)
    return [(", ".join(scenes), how) for how, scenes in groups.items()]


def _summary(values: Sequence[float] | np.ndarray) -> dict[str, float]:
    return (
        dict(zip(("median", "p95", "worst"), np.percentile(values, (50, 95, 100)), strict=True)) if len(values) else {}
    )


def _scene_table(tally: Tally) -> str:
    ours = ["all", *ENVIRONMENTS, *([UNTAGGED] if tally.tagged[UNTAGGED, "all"] else []), *SURFACES]
    tags = [*ours, *sorted({tag for tag, _ in tally.tagged} - {*ours})]
    rows = [[markdown_text(tag), *(str(tally.tagged[tag, split]) for split in _SPLITS)] for tag in tags]
    return markdown_table(["Scenes", *_SPLITS], rows)


def _camera_table(tally: Tally) -> str:
    rows = [
        [
            markdown_text(model or "Not recorded"),
            size,
            "–".join(dict.fromkeys(f"{angle:.0f}°" for angle in (min(angles), max(angles)))),
            str(len(angles)),
        ]
        for (model, size), angles in tally.cameras.items()
    ]
    return markdown_table(["Camera", "Image", "Horizontal field of view", "Scenes"], rows)


def _spread_table(tally: Tally) -> str:
    quantities: list[tuple[str, Sequence[float] | np.ndarray, int]] = [
        ("Taped length (m)", tally.lengths_m, 3),
        ("Range (m)", tally.ranges_m, 2),
        ("Angle (°)", tally.angles_deg, 0),
        ("Derived chord's length (m)", np.concatenate([[], *tally.chord_lengths_m]), 2),
    ]
    rows = [
        [title, *(f"{value:.{decimals}f}" for value in np.percentile(values, (0, 25, 50, 75, 100)))]
        for title, values, decimals in quantities
        if len(values)
    ]
    return markdown_table(["", "Least", "25%", "Median", "75%", "Most"], rows)


def _sensor_table(tally: Tally) -> str:
    splits = {split: tally.sensor[split] for split in _SPLITS if tally.sensor[split]}
    rows = [[split, str(len(scenes)), *figure_cells(mean_metrics(scenes))] for split, scenes in splits.items()]
    return markdown_table(["Split", "Scenes", *FIGURE_TITLES], rows)


def _origin_table(tally: Tally) -> str:
    total = tally.origins.total()
    rows = [[_ORIGINS[origin], str(count), f"{count / total:.1%}"] for origin, count in tally.origins.most_common()]
    return markdown_table(["Origin", "Labels", "Share"], rows)


def _repeatability(readings_m: list[tuple[float, ...]]) -> dict[str, float]:
    """The pooled standard deviation within pairs that were measured more than once."""
    repeated = [1000 * np.array(readings) for readings in readings_m if len(readings) > 1]
    if not repeated:
        return {}
    squares = sum(((readings - readings.mean()) ** 2).sum() for readings in repeated)
    return {
        "pairs": len(repeated),
        "deviation_mm": math.sqrt(squares / sum(len(readings) - 1 for readings in repeated)),
        "widest_mm": max(np.ptp(readings) for readings in repeated),
    }
