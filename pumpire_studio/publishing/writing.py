"""Filling a release's folder, and listing each file's checksum."""

import json
import shutil
from concurrent.futures import Executor, wait
from dataclasses import dataclass
from pathlib import Path

from pumpire_studio.core.documents import Record
from pumpire_studio.core.progress import Progress
from pumpire_studio.privacy.masking import blanked
from pumpire_studio.publishing import interchange, reuse
from pumpire_studio.publishing.card.example import EXAMPLE_FILE, example_image
from pumpire_studio.publishing.card.text import CARD_FILE, dataset_card
from pumpire_studio.release import png
from pumpire_studio.release.checksums import CHECKSUMS_FILE, file_sha256, format_checksums, image_seal, sha256
from pumpire_studio.release.format import IMAGE_KINDS, ImageKind, SceneRecord, image_path, scene_path
from pumpire_studio.release.reader import Release
from pumpire_studio.scenes.recording import Recording


@dataclass(frozen=True)
class WrittenImages:
    seal: str
    by_pixels: dict[str, tuple[str, str]]
    """See `reuse.Memo.images`."""
    reused: int


class Writer:
    def __init__(self, folder: Path, pool: Executor) -> None:
        self._folder, self._pool = folder, pool

    def add(self, relative: str, content: bytes) -> str:
        (self._folder / relative).write_bytes(content)
        self._list({relative: (checksum := sha256(content))})
        return checksum

    def add_record(self, relative: str, record: Record) -> None:
        self.add(relative, f"{record.model_dump_json(indent=1)}\n".encode())

    def add_images(self, name: str, recording: Recording, record: SceneRecord, progress: Progress) -> WrittenImages:
        """All of a scene's images with its masks applied, or none."""
        readers, earlier = {"rgb": recording.color, "depth": recording.depth}, reuse.recall(reuse.memo_path(recording))
        frames = record.source_frames

        def add_image(kind: ImageKind, index: int, relative: str) -> tuple[str, str, bool]:
            image = blanked(readers[kind](frames[index]), record.masking.boxes(index))
            digest = reuse.pixel_digest(image)
            encoded = earlier.fetch(digest) if earlier else None
            content, checksum = encoded or (png.encode(image), None)
            (self._folder / relative).write_bytes(content)
            return digest, checksum or sha256(content), encoded is not None

        for kind in IMAGE_KINDS:
            (self._folder / image_path(name, kind, 0)).parent.mkdir(parents=True)
        paths = {image_path(name, kind, i): (kind, i) for kind in IMAGE_KINDS for i in range(len(record.frames))}
        jobs = {relative: self._pool.submit(add_image, *image, relative) for relative, image in paths.items()}
        written = {}
        try:
            for relative, job in jobs.items():
                written[relative] = job.result()
                progress(f"Exporting {name}", len(written), len(jobs))
        except BaseException:
            wait([job for job in jobs.values() if not job.cancel()])  # they read a recording that is about to close
            shutil.rmtree((self._folder / scene_path(name)).parent)
            raise
        self._list({relative: checksum for relative, (_, checksum, _) in written.items()})
        return WrittenImages(
            seal=image_seal(self._folder / relative for relative in paths),
            by_pixels={digest: (relative, checksum) for relative, (digest, checksum, _) in written.items()},
            reused=sum(reused for _, _, reused in written.values()),
        )

    def add_companions(self, coco: bool) -> None:
        """The files for people and for other tools, all written from what the release already holds."""
        release = Release(self._folder)
        with (self._folder / interchange.ROWS_FILE).open("wb") as file:
            file.writelines(_json(row) for row in interchange.label_rows(release))
        rows_checksum = file_sha256(self._folder / interchange.ROWS_FILE)
        self._list({interchange.ROWS_FILE: rows_checksum})
        self.add(interchange.CROISSANT_FILE, _json(interchange.croissant(release.manifest, rows_checksum), indent=1))
        self.add(EXAMPLE_FILE, example_image(release))
        self.add(CARD_FILE, dataset_card(release, file_sha256(self._folder / CHECKSUMS_FILE)).encode())
        if coco:
            self.add(interchange.COCO_FILE, _json(interchange.coco_keypoints(release)))

    def _list(self, checksums: dict[str, str]) -> None:
        with (self._folder / CHECKSUMS_FILE).open("ab") as file:
            file.write(format_checksums(checksums))


def _json(content: object, indent: int | None = None) -> bytes:
    return f"{json.dumps(content, indent=indent)}\n".encode()
