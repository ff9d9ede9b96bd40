"""A release's labels again, for other tools: Hugging Face `datasets`, Croissant and COCO."""

from collections.abc import Iterator
from typing import Any

from pumpire_studio.publishing import licences
from pumpire_studio.release.format import Manifest, image_path
from pumpire_studio.release.reader import Release

ROWS_FILE = "metadata.jsonl"
CROISSANT_FILE = "croissant.json"
COCO_FILE = "coco_keypoints.json"
_BOX_PADDING_PX = 8  # two level points would otherwise span no area
_VISIBLE = 2
_DESCRIPTION = "RGB-D frames with labelled pairs of points, and the tape-measured distance between each pair."

_COLUMNS = {
    "file_name": ("Text", "The colour image's path."),
    "depth_file_name": ("Text", "The path of the aligned 16-bit depth image; 0 is no reading."),
    "scene": ("Text", "The scene's id."),
    "frame": ("Integer", "The frame's position in its scene."),
    "difficulty": ("Text", "The protocol's split: normal or hard."),
    "environment": ("Text", "indoor, outdoor or unknown."),
    "surfaces": ("Text", "The scene's surface tags, separated by commas."),
    "pair": ("Text", "The names of the two points."),
    **{
        f"{axis}{end}": ("Float", f"Point {end}'s {direction}; (0, 0) is the centre of the top-left pixel.")
        for end in "12"
        for axis, direction in (("u", "column"), ("v", "row"))
    },
    "length_m": ("Float", "The tape's distance between the points, in metres."),
    "depth_scale": ("Float", "Metres per depth unit."),
    **dict.fromkeys(("fx", "fy", "cx", "cy"), ("Float", "A pinhole intrinsic, in pixels.")),
}
_CROISSANT_TERMS = (
    "arrayShape citeAs column containedIn equivalentProperty extract field fileObject fileProperty fileSet format "
    "includes isArray isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
)


def label_rows(release: Release) -> Iterator[dict[str, Any]]:
    """One for each frame and pair. No value is null or a list, since readers guess a column's type from its start."""
    for name in release.manifest.scenes:
        record = release.scene(name).record
        camera = record.intrinsics
        for index, frame in enumerate(record.frames):
            for pair in record.pairs:
                paths = (image_path(name, "rgb", index), image_path(name, "depth", index))
                tags = (record.split, record.environment or "unknown", ",".join(record.surfaces))
                points = (value for sticker in pair.stickers for value in frame.points[sticker])
                scales = (pair.length_m, record.depth_scale, camera.fx, camera.fy, camera.cx, camera.cy)
                values = (*paths, name, index, *tags, "–".join(pair.stickers), *points, *scales)
                yield dict(zip(_COLUMNS, values, strict=True))


def croissant(manifest: Manifest, rows_checksum: str) -> dict[str, Any]:
    """Croissant 1.1. Depth is given by path only, since mlcroissant would cut its pixels to eight bits."""
    labels = {
        column: _field(
            f"labels/{column}", kind, about, {"fileObject": {"@id": ROWS_FILE}, "extract": {"column": column}}
        )
        for column, (kind, about) in _COLUMNS.items()
    }
    # Read from its own column, a scene called 007 would become the number 7.
    labels["scene"]["source"] |= {"extract": {"column": "file_name"}, "transform": {"regex": "^scenes/([^/]+)/"}}
    images = [
        _field(f"images/{name}", kind, about, {"fileSet": {"@id": "rgb"}, "extract": {"fileProperty": part}})
        for name, kind, about, part in (
            ("file_name", "Text", "The same as labels/file_name.", "fullpath"),
            ("image", "ImageObject", "The colour image.", "content"),
        )
    ]
    details = manifest.card_details
    rows = {"contentUrl": ROWS_FILE, "encodingFormat": "application/jsonlines", "sha256": rows_checksum}
    return {
        "@context": _croissant_context(),
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": manifest.name,
        "version": manifest.version,
        "description": details.description or _DESCRIPTION,
        **({"creator": [{"@type": "sc:Person", "name": name} for name in details.authors]} if details.authors else {}),
        **({"citeAs": details.citation} if details.citation else {}),
        **({"rai:dataCollection": details.collection} if details.collection else {}),
        **({"license": licences.link_or_text(manifest.license)} if manifest.license else {}),
        "distribution": [
            _node("FileObject", ROWS_FILE, **rows),
            *(
                _node("FileSet", kind, encodingFormat="image/png", includes=f"scenes/*/{kind}/*.png")
                for kind in ("rgb", "depth")
            ),
        ],
        "recordSet": [
            _node("RecordSet", "labels", field=list(labels.values())),
            _node("RecordSet", "images", field=images),
        ],
    }


def _node(kind: str, name: str, **properties: object) -> dict[str, Any]:
    return {"@type": f"cr:{kind}", "@id": name, "name": name, **properties}


def _field(name: str, kind: str, about: str, source: dict[str, Any]) -> dict[str, Any]:
    return _node("Field", name, description=about, dataType=f"sc:{kind}", source=source)


def _croissant_context() -> dict[str, Any]:
    return {
        "@language": "en",
        "@vocab": "https://schema.org/",
        "sc": "https://schema.org/",
        "cr": "http://mlcommons.org/croissant/",
        "rai": "http://mlcommons.org/croissant/RAI/",
        "dct": "http://purl.org/dc/terms/",
        "conformsTo": "dct:conformsTo",
        "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
        **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
        **{term: {"@container": "@language"} for term in ("name", "description")},
        **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
    }


def coco_keypoints(release: Release) -> dict[str, Any]:
    """One annotation for each frame and pair. COCO shares our pixel origin, so the labels are unchanged."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for name in release.manifest.scenes:
        record = release.scene(name).record
        size = {"width": record.intrinsics.width, "height": record.intrinsics.height}
        for index, frame in enumerate(record.frames):
            images.append({"id": len(images) + 1, "file_name": image_path(name, "rgb", index), **size})
            for pair in record.pairs:
                (u1, v1), (u2, v2) = (frame.points[sticker] for sticker in pair.stickers)
                (left, width), (top, height) = _span(u1, u2, size["width"]), _span(v1, v2, size["height"])
                ids = {"id": len(annotations) + 1, "image_id": len(images), "category_id": 1}
                box = {"bbox": [left, top, width, height], "area": width * height, "iscrowd": 0}
                points = {"keypoints": [u1, v1, _VISIBLE, u2, v2, _VISIBLE], "num_keypoints": 2}
                annotations.append(ids | box | points | {"stickers": pair.stickers, "length_m": pair.length_m})
    manifest = release.manifest
    return {
        "info": {"description": manifest.name, "version": manifest.version},
        "licenses": [{"id": 1, "name": manifest.license}] if manifest.license else [],
        "categories": [{"id": 1, "name": "measured pair", "keypoints": ["A", "B"], "skeleton": [[1, 2]]}],
        "images": images,
        "annotations": annotations,
    }


def _span(first: float, second: float, side: int) -> tuple[float, float]:
    start = max(min(first, second) - _BOX_PADDING_PX, 0)
    return start, min(max(first, second) + _BOX_PADDING_PX, side) - start
