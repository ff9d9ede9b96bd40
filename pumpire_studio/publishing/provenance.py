"""What a reopened scene keeps of the release that it came from, where an annotation has no place for it."""

from dataclasses import dataclass
from pathlib import Path

from pumpire_studio.core.documents import read_document
from pumpire_studio.release.format import SceneRecord
from pumpire_studio.release.landmarks import LANDMARKS_FILE, Landmarks, encode_landmarks, read_landmarks

PROVENANCE_FOLDER = "released"
_RECORD_FILE = "scene.json"


@dataclass(frozen=True)
class Provenance:
    folder: Path
    record: SceneRecord

    def landmarks(self) -> Landmarks | None:
        path = self.folder / LANDMARKS_FILE
        return read_landmarks(path, len(self.record.frames)) if path.exists() else None


def read_provenance(scene: Path) -> Provenance | None:
    folder = scene / PROVENANCE_FOLDER
    return Provenance(folder, read_document(SceneRecord, folder / _RECORD_FILE)) if folder.exists() else None


def write_provenance(scene: Path, record: SceneRecord, landmarks: Landmarks | None) -> None:
    (folder := scene / PROVENANCE_FOLDER).mkdir()
    (folder / _RECORD_FILE).write_bytes(record.model_dump_json().encode())
    if landmarks:
        (folder / LANDMARKS_FILE).write_bytes(encode_landmarks(landmarks))
