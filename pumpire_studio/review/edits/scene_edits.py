"""Edits to a scene's stickers, pairs, tape readings and tags."""

from collections.abc import Iterable, Sequence

from pumpire_studio.core.annotation import ENVIRONMENTS, SURFACES, Annotation, Pair
from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.lengths import check_length
from pumpire_studio.core.limits import MAX_NAME_LENGTH, MAX_NOTES_LENGTH, MAX_STICKERS
from pumpire_studio.review.edits.label_edits import require_sticker


def set_environment(annotation: Annotation, environment: str | None) -> Annotation:
    """None, an empty text and "none" all remove the tag."""
    untagged = environment is None or environment.strip().lower() in ("", "none")
    return annotation.but(environment=None if untagged else _known(str(environment), ENVIRONMENTS, "environment"))


def set_notes(annotation: Annotation, notes: str) -> Annotation:
    if len(notes) > MAX_NOTES_LENGTH:
        raise PumpireError(f"A scene's notes have at most {MAX_NOTES_LENGTH:,} characters.")
    return annotation.but(notes=notes.strip())


def set_look_again(annotation: Annotation, look_again: bool) -> Annotation:
    return annotation.but(look_again=look_again)


def set_surfaces(annotation: Annotation, surfaces: Iterable[str]) -> Annotation:
    given = {_known(surface, SURFACES, "surface") for surface in surfaces}
    return annotation.but(surfaces=tuple(surface for surface in SURFACES if surface in given))


def change_tags(annotation: Annotation, add: Iterable[str] = (), remove: Iterable[str] = ()) -> Annotation:
    """Other tags stay, except that one environment takes the other's place."""
    added, removed = ({_known(tag, (*ENVIRONMENTS, *SURFACES), "tag") for tag in tags} for tags in (add, remove))
    if added.issuperset(ENVIRONMENTS):
        raise PumpireError("A scene is indoor or outdoor, not both.")
    if both := added & removed:
        raise PumpireError(f"The tag {min(both)} is both added and removed.")
    tags = [*added, *(tag for tag in annotation.tags if tag not in removed)]
    annotation = set_environment(annotation, next((tag for tag in tags if tag in ENVIRONMENTS), None))
    return set_surfaces(annotation, (tag for tag in tags if tag in SURFACES))


def set_readings(annotation: Annotation, stickers: Sequence[str], readings_m: Iterable[float]) -> Annotation:
    """Replace a pair's tape readings, adding the pair if it is new."""
    for sticker in stickers:
        require_sticker(annotation, sticker)
    if len(stickers) != 2 or stickers[0] == stickers[1]:
        raise PumpireError("A pair needs two different stickers.")
    readings = tuple(float(check_length(reading)) for reading in readings_m)
    if not (old := find_pair(annotation, stickers)):
        return annotation.but(pairs=(*annotation.pairs, Pair(stickers=(stickers[0], stickers[1]), readings_m=readings)))
    return annotation.but(
        pairs=tuple(old.but(readings_m=readings) if pair is old else pair for pair in annotation.pairs)
    )


def find_pair(annotation: Annotation, stickers: Sequence[str]) -> Pair | None:
    return next((pair for pair in annotation.pairs if set(pair.stickers) == set(stickers)), None)


def add_pair(annotation: Annotation, stickers: Sequence[str]) -> Annotation:
    if pair := find_pair(annotation, stickers):
        raise PumpireError(f"{pair.name} is a pair already.")
    return set_readings(annotation, stickers, ())


def remove_pair(annotation: Annotation, stickers: Sequence[str]) -> Annotation:
    return _keep_pairs(annotation, [pair for pair in annotation.pairs if set(pair.stickers) != set(stickers)])


def add_sticker(annotation: Annotation, name: str) -> Annotation:
    if len(annotation.stickers) >= MAX_STICKERS:
        raise PumpireError(f"A scene has at most {MAX_STICKERS} stickers.")
    return annotation.but(stickers=(*annotation.stickers, _new_name(annotation, name)))


def rename_sticker(annotation: Annotation, sticker: str, name: str) -> Annotation:
    require_sticker(annotation, sticker)
    if name.strip() == sticker:
        return annotation
    names = {old: old for old in annotation.stickers} | {sticker: _new_name(annotation, name)}
    return annotation.but(
        stickers=tuple(names.values()),
        stale=tuple(names[old] for old in annotation.stale),
        pairs=tuple(pair.but(stickers=tuple(names[old] for old in pair.stickers)) for pair in annotation.pairs),
        labels={frame: {names[old]: label for old, label in row.items()} for frame, row in annotation.labels.items()},
        audit=tuple(click.but(sticker=names.get(click.sticker, click.sticker)) for click in annotation.audit),
    )


def remove_sticker(annotation: Annotation, sticker: str) -> Annotation:
    """Its labels and its pairs go with it."""
    require_sticker(annotation, sticker)
    rows = ((frame, {name: row[name] for name in row if name != sticker}) for frame, row in annotation.labels.items())
    return _keep_pairs(annotation, [pair for pair in annotation.pairs if sticker not in pair.stickers]).but(
        stickers=tuple(name for name in annotation.stickers if name != sticker),
        stale=tuple(name for name in annotation.stale if name != sticker),
        labels={frame: row for frame, row in rows if row},
        audit=tuple(click for click in annotation.audit if click.sticker != sticker),
    )


def _keep_pairs(annotation: Annotation, pairs: list[Pair]) -> Annotation:
    if not pairs:
        raise PumpireError("A scene needs at least one pair; add another first.")
    return annotation.but(pairs=tuple(pairs))


def _new_name(annotation: Annotation, name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise PumpireError(f"A sticker's name needs 1 to {MAX_NAME_LENGTH} printable characters.")
    if name in annotation.stickers:
        raise PumpireError(f"There is a sticker {name!r} already.")
    return name


def _known(text: str, choices: Sequence[str], kind: str) -> str:
    word = "-".join(text.lower().replace("_", " ").split())
    if word not in choices:
        raise PumpireError(f"There is no {kind} {text!r}; choose from {', '.join(choices)}.")
    return word
