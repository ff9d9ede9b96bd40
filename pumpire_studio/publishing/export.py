"""Writing a workspace's scenes as a release."""

import json
from concurrent.futures import Executor, wait
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from pumpire_studio.core.documents import Record
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.files import refuse_existing, staged_folder
from pumpire_studio.core.progress import Progress, silent
from pumpire_studio.core.text.figures import counted_noun
from pumpire_studio.core.text.markup import printable
from pumpire_studio.core.workers import workers
from pumpire_studio.publishing import reuse
from pumpire_studio.publishing.card import CARD_FILE, dataset_card
from pumpire_studio.publishing.interchange import (
    COCO_FILE,
    CROISSANT_FILE,
    ROWS_FILE,
    coco_keypoints,
    croissant,
    label_rows,
)
from pumpire_studio.publishing.scene_record import describe_scene
from pumpire_studio.publishing.selection import Selection, frames_to_export, select_scenes
from pumpire_studio.release import png
from pumpire_studio.release.checksums import CHECKSUMS_FILE, file_sha256, format_checksums, image_seal, sha256
from pumpire_studio.release.format import IMAGE_KINDS, MANIFEST_FILE, ImageKind, Manifest, image_path, scene_path
from pumpire_studio.release.reader import Release
from pumpire_studio.review.checks.assessment import run_checks
from pumpire_studio.scenes.scene import Scene

DEFAULT_NAME = "Pumpire dataset"
DEFAULT_VERSION = "1.0.0"
_LONGEST_TEXT = 200


@dataclass
class Exported:
    path: Path
    frames: dict[str, int]
    """How many frames each exported scene has."""
    left_out: dict[str, str]
    """Why, by scene."""
    warnings: list[str] = field(default_factory=list)
    reused_images: int = 0
    """How many images were copied from an earlier export instead of being encoded."""

    @property
    def notices(self) -> list[str]:
        left_out = [f"Left out {scene}: {reason}" for scene, reason in self.left_out.items()]
        return left_out + [f"Warning: {warning}" for warning in self.warnings]

    def __str__(self) -> str:
        scenes, frames = counted_noun(len(self.frames), "scene"), counted_noun(sum(self.frames.values()), "frame")
        return f"Exported {scenes} and {frames} to {self.path}."


def export_release(
    workspace: Path | str,
    destination: Path | str,
    *,
    draft: bool = False,
    name: str = DEFAULT_NAME,
    version: str = DEFAULT_VERSION,
    license: str | None = None,
    coco: bool = False,
    progress: Progress = silent,
) -> Exported:
    """Export the approved scenes, whole or not at all. The same workspace and options give the same bytes.

    `draft` also takes unapproved scenes that have a length. No licence is assumed. `coco` adds COCO keypoints.
    """
    workspace, destination = Path(workspace), Path(destination)
    name, version = _one_line(name, "name"), _one_line(version, "version")
    license = _one_line(license, "licence") if license and license.strip() else None
    refuse_existing(destination)
    selection = select_scenes(workspace, draft=draft, progress=progress)
    _refuse_empty(workspace, selection)
    generator = f"Pumpire Studio {metadata.version('pumpire-studio')}"
    manifest = Manifest(
        format="pumpire-release",
        format_version=1,
        name=name,
        version=version,
        license=license,
        draft=draft,
        simulated=selection.simulated,
        generator=generator,
        scenes=tuple(selection.frames),
    )
    outcome = Exported(destination.absolute(), selection.frames, selection.left_out, selection.warnings)
    with reuse.remembering() as remember, staged_folder(destination) as staging, workers() as pool:
        writer = _Writer(staging, outcome, generator, pool, progress)
        writer.add_record(MANIFEST_FILE, manifest)
        for scene_name in manifest.scenes:
            with Scene(workspace / scene_name) as scene:
                remember(*writer.add_scene(scene_name, scene, draft))
        writer.add_companions(coco)
    if license is None:
        outcome.warnings.append("No licence was chosen, so others have no right to reuse this release.")
    return outcome


def _one_line(text: str, what: str) -> str:
    text = " ".join(text.split())
    if not 0 < len(text) <= _LONGEST_TEXT or printable(text) != text:
        raise PumpireError(f"A release's {what} needs 1 to {_LONGEST_TEXT} printable characters.")
    return text


def _refuse_empty(workspace: Path, selection: Selection) -> None:
    if not selection.left_out and not selection.frames:
        raise PumpireError(f"{workspace} holds no scenes.")
    if not selection.frames:
        reasons = "".join(f"\n  {name}: {reason}" for name, reason in selection.left_out.items())
        raise PumpireError(f"No scene of {workspace} can be exported:{reasons}")


class _Writer:
    """Fills a release's folder, and lists each file's checksum."""

    def __init__(self, folder: Path, outcome: Exported, generator: str, pool: Executor, progress: Progress) -> None:
        self._folder, self._outcome, self._generator = folder, outcome, generator
        self._pool, self._progress = pool, progress
        self._images_done, self._images_total = 0, len(IMAGE_KINDS) * sum(outcome.frames.values())

    def add(self, relative: str, content: bytes) -> None:
        (self._folder / relative).write_bytes(content)
        self._list({relative: sha256(content)})

    def _list(self, checksums: dict[str, str]) -> None:
        with (self._folder / CHECKSUMS_FILE).open("ab") as file:
            file.write(format_checksums(checksums))

    def add_record(self, relative: str, record: Record) -> None:
        self.add(relative, f"{record.model_dump_json(indent=1)}\n".encode())

    def add_companions(self, coco: bool) -> None:
        """The files for people and for other tools, all written from what the release already holds."""
        self._progress("Writing the dataset card", self._images_total, self._images_total)
        release = Release(self._folder)
        with (self._folder / ROWS_FILE).open("wb") as file:
            file.writelines(_json(row) for row in label_rows(release))
        rows_checksum = file_sha256(self._folder / ROWS_FILE)
        self._list({ROWS_FILE: rows_checksum})
        self.add(CROISSANT_FILE, _json(croissant(release.manifest, rows_checksum), indent=1))
        self.add(CARD_FILE, dataset_card(release, file_sha256(self._folder / CHECKSUMS_FILE)).encode())
        if coco:
            self.add(COCO_FILE, _json(coco_keypoints(release)))

    def add_scene(self, name: str, scene: Scene, draft: bool) -> tuple[Path, reuse.Memo]:
        """Returns what the next export can reuse, and where to keep that."""
        try:
            frames = frames_to_export(scene, draft)
        except PumpireError as error:
            raise PumpireError(f"{name} was edited during the export. {error}") from None
        self._outcome.frames[name] = len(frames)
        memo_path = reuse.memo_path(scene.recording, self._generator)
        earlier, annotation = reuse.recall(memo_path), sha256(scene.annotation.model_dump_json().encode())
        known = earlier.checks if earlier and earlier.annotation == annotation else None
        checking = self._pool.submit(lambda: _check_messages(scene) if known is None else known)
        try:
            files = self._add_images(name, scene, frames, earlier)
        finally:
            wait([checking])  # it reads the recording, which is about to be closed
        seal = image_seal(self._folder / relative for relative, _ in files.values())
        self.add_record(scene_path(name), describe_scene(name, scene, frames, seal))
        checks = checking.result()
        self._outcome.warnings += [f"{name}: {message}" for message in checks]
        if dropped := len(scene.annotation.chosen) - len(frames):
            self._outcome.warnings.append(f"{name}: {dropped} of its {len(frames) + dropped} frames are left out.")
        return memo_path, reuse.Memo(release=self._outcome.path, files=files, annotation=annotation, checks=checks)

    def _add_images(
        self, name: str, scene: Scene, frames: list[int], earlier: reuse.Memo | None
    ) -> dict[str, tuple[str, str]]:
        readers = {"rgb": scene.recording.color, "depth": scene.recording.depth}
        checksums: dict[str, str] = {}

        def add_image(kind: ImageKind, frame: int, relative: str) -> bool:
            encoded = earlier.fetch(f"{kind}/{frame}") if earlier else None
            content, checksum = encoded or (png.encode(readers[kind](frame)), None)
            (self._folder / relative).write_bytes(content)
            checksums[relative] = checksum or sha256(content)
            return encoded is not None

        for kind in IMAGE_KINDS:
            (self._folder / image_path(name, kind, 0)).parent.mkdir(parents=True)
        images = [(kind, frame, image_path(name, kind, i)) for kind in IMAGE_KINDS for i, frame in enumerate(frames)]
        for reused in self._pool.map(add_image, *zip(*images, strict=True)):
            self._outcome.reused_images += reused
            self._images_done += 1
            self._progress(f"Exporting {name}", self._images_done, self._images_total)
        self._list(checksums)
        return {f"{kind}/{frame}": (relative, checksums[relative]) for kind, frame, relative in images}


def _json(content: object, indent: int | None = None) -> bytes:
    return f"{json.dumps(content, indent=indent)}\n".encode()


def _check_messages(scene: Scene) -> tuple[str, ...]:
    return tuple(check.message for check in run_checks(scene.recording, scene.annotation))
