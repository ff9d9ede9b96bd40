"""The release that Scores showed last, and the runs that were added to each release."""

from pathlib import Path

from pumpire_studio.core.errors import PumpireError, explain
from pumpire_studio.core.progress import Progress
from pumpire_studio.gui.preferences import Preferences
from pumpire_studio.release.checksums import combined
from pumpire_studio.scoring.evaluation.score import score_release
from pumpire_studio.scoring.evaluation.scoreboard import Folders, Scoreboard

_LAST_RELEASE = "scores/release"


def remember(folders: Folders) -> None:
    preferences = Preferences()
    preferences[_LAST_RELEASE] = str(folders.release)
    preferences[_runs_key(folders.release)] = "\n".join(map(str, folders.runs.values()))


def last_release() -> Path | None:
    return Path(text) if (text := Preferences()[_LAST_RELEASE]) else None


def runs_of(release: Path) -> list[Path]:
    return [Path(line) for line in (Preferences()[_runs_key(release.resolve())] or "").split("\n") if line]


def score_remembered(release: Path, runs: list[Path], progress: Progress) -> tuple[Scoreboard, list[str]]:
    """A run that has moved or gone stale since is left out, with a sentence, and keeps no other from being scored."""
    try:
        return score_release(release, runs, progress=progress), []
    except PumpireError, OSError:
        if not runs:
            raise
    board, faults = score_release(release, progress=progress), []
    for run in runs:
        try:
            board = score_release(release, run, onto=board, progress=progress)
        except (PumpireError, OSError) as error:
            faults.append(f"Left out: {explain(error)}")
    return board, faults


def _runs_key(release: Path) -> str:
    return f"scores/runs-{combined([release])[:16]}"
