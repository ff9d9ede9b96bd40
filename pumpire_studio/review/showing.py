"""A scene as `show` gives it: plain data for scripts, and text for people."""

import json
from collections import defaultdict
from dataclasses import asdict
from typing import Any

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.labels import count_states
from pumpire_studio.core.lengths import format_length
from pumpire_studio.review.checks.assessment import Assessment
from pumpire_studio.review.edits.frame_edits import format_frames
from pumpire_studio.review.overview import status_of
from pumpire_studio.scenes.scene import Scene


def describe(scene: Scene, assessment: Assessment) -> dict[str, Any]:
    annotation = assessment.annotation
    pairs = zip(annotation.pairs, assessment.sensor.pair_rsds, assessment.triangulated_m, strict=True)
    approval = annotation.approval if annotation.approved else None
    return {
        "name": scene.name,
        "status": status_of(annotation, assessment.checks),
        "approved": approval is not None,
        "override_reason": approval and approval.override_reason,
        "simulated": scene.recording.info.device.simulated,
        "recorded_frames": scene.recording.numbers[-1] + 1,
        "split": assessment.sensor.split,
        "environment": annotation.environment,
        "surfaces": list(annotation.surfaces),
        "notes": annotation.notes,
        "look_again": annotation.look_again,
        "trim": annotation.trim and list(annotation.trim),
        "excluded": sorted(annotation.excluded),
        "variety": asdict(assessment.variety),
        "frames": [
            {"source_frame": frame, "points": {name: _point(annotation, frame, name) for name in annotation.stickers}}
            for frame in annotation.chosen
        ],
        "pairs": [
            {
                "stickers": list(pair.stickers),
                "length_m": pair.length_m,
                "readings_m": list(pair.readings_m),
                "sensor_rsd": rsd,
                "triangulated_m": triangulated_m,
            }
            for pair, rsd, triangulated_m in pairs
        ],
        "checks": [json.loads(json.dumps(asdict(check))) for check in assessment.checks],
    }


def _point(annotation: Annotation, frame: int, sticker: str) -> dict[str, Any]:
    label, state = annotation.label(frame, sticker), annotation.state(frame, sticker)
    u, v = annotation.position(frame, sticker) or (None, None)
    doubt, code = (label.reason, label.doubt) if label and state == "doubtful" else (None, None)
    return {"u": u, "v": v, "state": state, "origin": label and label.origin, "doubt": doubt, "doubt_code": code}


def as_text(shown: dict[str, Any]) -> str:
    points = [(frame["source_frame"], *point) for frame in shown["frames"] for point in frame["points"].items()]
    reason = shown["status"] == "approved" and shown["override_reason"]
    rows = [
        ("Status", shown["status"] + (f" ({reason})" if reason else "")),
        ("Frames", f"{len(shown['frames'])} chosen of {shown['recorded_frames']} recorded"),
        ("Labels", count_states([point["state"] for _, _, point in points])),
        ("Split", shown["split"] or "unknown"),
        ("Tags", ", ".join(filter(None, [shown["environment"], *shown["surfaces"]])) or "none"),
    ]
    rows += [("Excluded", format_frames(shown["excluded"]))] if shown["excluded"] else []
    rows += [("Notes", line) for line in shown["notes"].splitlines()]
    for pair in shown["pairs"]:
        figures = [f"tape {format_length(pair['length_m'])}" if pair["length_m"] else "no tape length"]
        if pair["triangulated_m"] and pair["length_m"]:  # not before the tape, or it gets copied in place of one
            figures.append(f"triangulated {format_length(round(pair['triangulated_m'], 3))}")
        if pair["sensor_rsd"] is not None:
            figures.append(f"sensor RSD {pair['sensor_rsd']:.3f}")
        rows.append(("–".join(pair["stickers"]), ", ".join(figures)))
    rows += [(check["level"].title(), f"{check['message']} [{check['code']}]") for check in shown["checks"]]
    doubts = defaultdict(list)
    for frame, name, point in points:
        if point["doubt"]:
            doubts[name, point["doubt"]].append(frame)
    for (name, doubt), frames in doubts.items():
        rows.append(("Doubt", f"{name} in frame{'s' * (len(frames) > 1)} {format_frames(frames)}: {doubt}"))
    title = shown["name"] + (" (simulated)" if shown["simulated"] else "")
    return "\n".join([title, *(f"  {heading:8} {text}" for heading, text in rows)])
