"""The dataset card: a release's README.md, written from its own data."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES
from pumpire_studio.core.metrics import Metrics, mean_metrics
from pumpire_studio.core.text.figures import FIGURE_TITLES, figure_cells
from pumpire_studio.core.text.markup import markdown_table, template
from pumpire_studio.publishing import licences
from pumpire_studio.release.format import SceneRecord
from pumpire_studio.release.reader import Release, sensor_metrics

CARD_FILE = "README.md"
_SPLITS = ("normal", "hard", "all")
_UNTAGGED = "environment not set"
_ORIGINS = {
    "placed": "Placed at a given position",
    "snapped": "Placed, then snapped to the sticker's centre",
    "builtin": "Tracked by the built-in tracker",
    "cotracker3": "Tracked by CoTracker3",
}
_SIZE_CATEGORIES = {10**3: "n<1K", 10**4: "1K<n<10K", 10**5: "10K<n<100K", 10**6: "100K<n<1M", math.inf: "1M<n<10M"}


@dataclass
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    sizes: set[str] = field(default_factory=set)
    tagged: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Scenes, by tag and split."""
    sensor: dict[str, list[Metrics]] = field(default_factory=lambda: defaultdict(list))
    readings_m: list[tuple[float, ...]] = field(default_factory=list)
    lengths_m: list[float] = field(default_factory=list)
    origins: Counter[str] = field(default_factory=Counter)
    overridden: Counter[str] = field(default_factory=Counter)
    audit_errors_px: list[float] = field(default_factory=list)

    def add(self, record: SceneRecord) -> None:
        changes, metrics = record.changed_by_hand, sensor_metrics(record, np.asarray(record.stored_sensor_units()))
        self.counts.update(
            frames=len(record.frames),
            unapproved=int(not record.approved),
            accepted=sum(len(frame.accepted) for frame in record.frames),
            doubtful=sum(len(frame.doubtful) for frame in record.frames),
            excluded=len(changes.excluded),
            swapped_in=len(changes.swapped_in),
            trimmed=changes.trimmed,
            audited_scenes=int(bool(record.audit)),
        )
        self.sizes.add(f"{record.intrinsics.width}×{record.intrinsics.height}")
        for split in (record.split, "all"):
            self.tagged.update((tag, split) for tag in ("all", record.environment or _UNTAGGED, *record.surfaces))
            self.sensor[split].append(metrics)
        self.readings_m += [pair.readings_m for pair in record.pairs]
        self.lengths_m += [pair.length_m for pair in record.pairs]
        self.origins.update(origin for frame in record.frames for origin in frame.origins.values())
        self.overridden.update(set(record.overridden_checks))
        self.audit_errors_px += [
            math.dist(click.position, record.frames[click.frame].points[click.sticker]) for click in record.audit
        ]


def dataset_card(release: Release, digest: str) -> str:
    """`datasets` keys its cache on the card's header. Without `digest`, it would serve an older version's labels."""
    manifest, tally = release.manifest, _Tally()
    for name in manifest.scenes:
        tally.add(release.scene(name).record)
    rows = tally.counts["frames"]
    header = {"pretty_name": manifest.name, **licences.hub_fields(manifest.license)}
    size = next(category for limit, category in _SIZE_CATEGORIES.items() if rows < limit)
    errors = tally.audit_errors_px
    return template("card.md").render(
        manifest=manifest,
        digest=digest,
        tally=tally,
        # JSON's strings are YAML's too.
        header={key: json.dumps(text, ensure_ascii=False) for key, text in header.items()},
        size_category=size,
        scene_table=_scene_table(tally),
        sensor_table=_sensor_table(tally),
        origin_table=_origin_table(tally),
        tape=_repeatability(tally.readings_m),
        audit=dict(zip(("median", "p95", "worst"), np.percentile(errors, (50, 95, 100)), strict=True))
        if errors
        else {},
    )


def _scene_table(tally: _Tally) -> str:
    tags = ["all", *ENVIRONMENTS, *([_UNTAGGED] if tally.tagged[_UNTAGGED, "all"] else []), *SURFACES]
    rows = [[tag, *(str(tally.tagged[tag, split]) for split in _SPLITS)] for tag in tags]
    return markdown_table(["Scenes", *_SPLITS], rows)


def _sensor_table(tally: _Tally) -> str:
    splits = {split: tally.sensor[split] for split in _SPLITS if tally.sensor[split]}
    rows = [[split, str(len(scenes)), *figure_cells(mean_metrics(scenes))] for split, scenes in splits.items()]
    return markdown_table(["Split", "Scenes", *FIGURE_TITLES], rows)


def _origin_table(tally: _Tally) -> str:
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
