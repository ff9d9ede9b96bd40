from hypothesis import given
from hypothesis import strategies as st

from pumpire_studio.capture.pairing import Pairer, gap_notes

KEPT = st.sets(st.integers(0, 40), min_size=1)


@given(colors=KEPT, depths=KEPT, offset_ms=st.floats(-14, 14), random=st.randoms())
def test_exactly_the_frames_in_both_streams_are_paired_however_they_arrive(colors, depths, offset_ms, random):
    streams = {
        "color": [(number / 30, number) for number in sorted(colors)],
        "depth": [(number / 30 + offset_ms / 1000, number) for number in sorted(depths)],
    }
    turns = [name for name, images in streams.items() for _ in images]
    random.shuffle(turns)
    pairer, pairs = Pairer(1 / 30), []
    for name in turns:
        image = streams[name].pop(0)
        pairs += filter(None, (pairer.add(name, *image) for _ in range(random.choice((1, 2)))))  # the SDK repeats
    assert [pair[1:] for pair in pairs] == [(number, number) for number in sorted(colors & depths)]


def test_streams_that_jitter_about_half_a_period_apart_lose_nothing():
    pairer, pairs = Pairer(1 / 30), []
    for number in range(50):
        pairer.add("color", number / 30, number)
        pairs.append(pairer.add("depth", (number + 0.5) / 30 + 0.001 * (-1) ** number, number)[1:])
    assert pairs == [(number, number) for number in range(50)]


def test_pairing_goes_on_after_the_clock_is_set_back():
    for unmatched in ("color", "depth"):
        pairer = Pairer(1 / 30)
        pairer.add(unmatched, 100, "stale")
        found = [pairer.add(stream, 5 + number / 30, number) for number in range(3) for stream in ("color", "depth")]
        assert [pair[1:] for pair in found if pair][-2:] == [(1, 1), (2, 2)]


def test_an_even_recording_has_no_gaps():
    assert gap_notes([number / 30 + 0.002 * (-1) ** number for number in range(30)]) == []
    assert gap_notes([float("nan")] * 3) == gap_notes([1.0]) == []
