"""What the slow checks last found, kept with the scene for listings. Approval and export never rely on it."""

import xxhash

from pumpire_studio.core.annotation import Annotation
from pumpire_studio.core.documents import Record
from pumpire_studio.review.checks.check import Check
from pumpire_studio.scenes.cache import Cached
from pumpire_studio.scenes.recording import Recording

FINDINGS_FILE = "findings.jsonl"
_NO_BEARING = {"environment", "surfaces", "notes", "look_again", "approval", "audit"}


class Findings(Record):
    checks: list[Check]
    triangulated_m: list[float | None]
    """One for each pair."""

    @property
    def damaged(self) -> list[int]:
        return [frame for check in self.checks if check.code == "damaged-frames" for frame in check.frames]


def stored_findings(recording: Recording, annotation: Annotation) -> Cached[Findings]:
    key = xxhash.xxh3_128_hexdigest(recording.fingerprint + annotation.model_dump_json(exclude=_NO_BEARING).encode())
    return Cached(Findings, recording.path.parent, FINDINGS_FILE, key)
