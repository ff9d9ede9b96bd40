"""Names to propose for new scenes."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import MAX_NAME_LENGTH
from pumpire_studio.core.names import check_scene_name, folded


def free_scene_name(workspace: Path, wish: str = "", promised: Iterable[str] = ()) -> str:
    """`wish` with a number added if it is taken; in place of an unusable one, the next of scene-001, scene-002..."""
    taken = {folded(name) for name in (*promised, *(path.name for path in workspace.glob("*")))}
    wish = wish[: MAX_NAME_LENGTH - 6].strip(" .")
    try:
        names = itertools.chain([check_scene_name(wish)], (f"{wish}-{number}" for number in itertools.count(2)))
    except PumpireError:
        highest = max((int(name[6:]) for name in taken if re.fullmatch("scene-[0-9]{1,9}", name)), default=0)
        return f"scene-{highest + 1:03}"
    return next(name for name in names if folded(name) not in taken)
