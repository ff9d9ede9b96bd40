"""Tape lengths as people type them."""

import re
import unicodedata
from fractions import Fraction

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.limits import LONGEST_TAPE_M, SHORTEST_TAPE_M

METRES_PER_UNIT = {
    "mm": Fraction("0.001"),
    "cm": Fraction("0.01"),
    "m": Fraction(1),
    "in": Fraction("0.0254"),
    "ft": Fraction("0.3048"),
}
_SPELLINGS = {
    "mm": r"mm|millimet(re|er)s?|毫米",
    "cm": r"cms?|centimet(re|er)s?|厘米",
    "m": r"m|met(re|er)s?|米",
    "in": r"ins?|inch(es)?|\"|''",
    "ft": r"ft|foot|feet|'",
}
_LARGER_UNITS = {"mm": ("m", "cm"), "cm": ("m",), "in": ("ft",)}
_PLAIN_PUNCTUATION = str.maketrans("’‘′´`”“⁄−–—", "'''''\"\"/---")
_TERM = re.compile(r"(?P<number>[.,]?\d[\d.,/ -]*)(?P<unit>[^\W\d]+|''|['\"])?\.?(?:[ ,]+|-)?")
_LONGEST_TEXT = 60


def parse_length(text: str, default_unit: str | None = None) -> float:
    """Metres from `73.5 cm`, `0,735 m`, `29 1/8 in` or `2' 5"`. A bare number needs `default_unit`."""
    if len(text) > _LONGEST_TEXT:
        raise PumpireError(f"A length has at most {_LONGEST_TEXT} characters; write it like 73.5 cm.")
    try:
        metres = float(_add_terms(_normalise(text), default_unit))
    except ValueError as error:
        raise PumpireError(f"The length {text.strip()!r} {error}.") from None
    return check_length(metres)


def parse_readings(text: str, default_unit: str | None = None) -> list[float]:
    """Metres from any number of lengths, parted by semicolons."""
    return [parse_length(part, default_unit) for part in text.replace("；", ";").split(";") if part.strip()]


def check_length(metres: float) -> float:
    if metres == 0:
        raise PumpireError("A length of zero cannot lie between two stickers.")
    if not SHORTEST_TAPE_M <= metres <= LONGEST_TAPE_M:
        limits = f"{SHORTEST_TAPE_M * 1000:g} mm to {LONGEST_TAPE_M:g} m"
        raise PumpireError(f"A length of {metres:g} m is outside the {limits} that a tape can give; check the unit.")
    return metres


def format_length(metres: float, unit: str = "cm") -> str:
    return f"{metres / METRES_PER_UNIT[unit]:.6g} {unit}"


def _normalise(text: str) -> str:
    # Without the space, 29⅛ would normalise to 291/8.
    spaced = re.sub("(?=[¼-¾⅐-⅞])", " ", text)
    plain = unicodedata.normalize("NFKC", spaced.translate(_PLAIN_PUNCTUATION)).translate(_PLAIN_PUNCTUATION)
    return " ".join(plain.lower().split()).removeprefix("+")


def _add_terms(text: str, default_unit: str | None) -> Fraction:
    if text.startswith("-"):
        raise ValueError("is negative")
    terms = list(_TERM.finditer(text))
    if not terms or "".join(term[0] for term in terms) != text:
        raise ValueError("is not a number with a unit, such as 73.5 cm or 29 1/8 in")
    total, previous = Fraction(0), None
    for term in terms:
        spelling = term["unit"] or (default_unit if len(terms) == 1 else None)
        if spelling is None:
            raise ValueError("needs a unit after each number: mm, cm, m, in or ft")
        unit = next((unit for unit, pattern in _SPELLINGS.items() if re.fullmatch(pattern, spelling)), None)
        if unit is None:
            raise ValueError(f"has the unknown unit {spelling!r}; use mm, cm, m, in or ft")
        part = _number(term["number"].strip(), unit) * METRES_PER_UNIT[unit]
        if previous and (previous not in _LARGER_UNITS.get(unit, ()) or part >= METRES_PER_UNIT[previous]):
            raise ValueError("looks like more than one length; give each reading separately")
        total, previous = total + part, unit
    return total


def _number(text: str, unit: str) -> Fraction:
    if fraction := re.fullmatch(r"(?:(\d+)(?: ?- ?| ))?(\d+) ?/ ?(\d+)", text):
        whole, numerator, denominator = (int(part or 0) for part in fraction.groups())
        if numerator >= denominator:
            raise ValueError("has a fraction that is not below one; put a space after the whole number, as in 29 1/8")
        return whole + Fraction(numerator, denominator)
    # A dot is taken for a decimal point, except where that would leave a few millimetres.
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) or (unit == "mm" and re.fullmatch(r"[1-9]\.\d{3}", text)):
        decimal, thousands = text.replace(",", "."), re.sub("[.,]", "", text)
        raise ValueError(f"reads two ways, as {thousands} {unit} or as {decimal}0 {unit}; write the one that you mean")
    if grouped := re.fullmatch(r"([1-9]\d{0,2})(?: (\d{3})|,(\d{3})(?=\.)|\.(\d{3})(?=,))([.,]\d+)?", text):
        text = "".join(part or "" for part in grouped.groups())
    if not re.fullmatch(r"\d+[.,]?|\d*[.,]\d+", text):
        raise ValueError(f"holds {text!r}, which is not one number")
    return Fraction(text.replace(",", "."))
