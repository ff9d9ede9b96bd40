import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.lengths import METRES_PER_UNIT, format_length, parse_length

SPELLINGS = {
    0.735: [
        "73.5 cm",
        "735mm",
        "0,735 m",
        ".735M",
        " 73,5\u00a0cm ",
        "７３．５ ｃｍ",
        "73.5厘米",
        "73 cm 5 mm",
        "73½ cm",
    ],
    0.739775: ["29 1/8 in", '29-1/8"', "29⅛″", "29 1/8 in.", "2 ft 5 1/8 inches", "29.125''"],
    0.7366: ["2' 5\"", "2'5\"", "2’ 5”", "2'-5\"", "2 feet, 5 inches"],
    1.234: ["1.234 m", "1 234 mm", "1,234.0 mm", "1.234,0 mm", "1 m 23.4 cm", "1,2340 m"],
}


@pytest.mark.parametrize(("metres", "text"), [(metres, text) for metres, texts in SPELLINGS.items() for text in texts])
def test_lengths_as_people_type_them(metres, text):
    assert parse_length(text) == metres


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("73.5", "needs a unit"),
        ("2' 5", "needs a unit"),
        ("1,234 mm", "two ways"),
        ("1.234 mm", "two ways"),
        ("1,234 m", "two ways"),
        ("0 cm", "zero"),
        ("-3 cm", "negative"),
        ("−3 cm", "negative"),
        ("291/8 in", "fraction"),
        ("1/0 in", "fraction"),
        ("73 cm 74 cm", "more than one"),
        ("73 cm 735 mm", "more than one"),
        ("73-74 cm", "not one number"),
        ("7 parsecs", "unknown unit"),
        ("735 m", "check the unit"),
        ("", "not a number"),
        ("nan m", "not a number"),
    ],
)
def test_refusals_name_their_cause(text, cause):
    with pytest.raises(PumpireError, match=cause):
        parse_length(text)


def test_a_bare_number_takes_the_default_unit_and_a_typed_unit_wins():
    assert parse_length("73,5", "cm") == parse_length("735 mm", "in") == 0.735


@given(st.floats(0.02, 50), st.sampled_from(list(METRES_PER_UNIT)))
def test_what_we_print_reads_back(metres, unit):
    assert parse_length(format_length(metres, unit)) == pytest.approx(metres, rel=1e-5)


@settings(max_examples=1000)
@given(st.text() | st.text("0123456789 .,/-'\"cmftin½²٣e", max_size=12))
def test_any_text_gives_a_length_or_a_message(text):
    try:
        assert 0.005 <= parse_length(text, "cm") <= 100
    except PumpireError as error:
        assert "length" in str(error)
