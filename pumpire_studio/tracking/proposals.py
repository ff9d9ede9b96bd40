"""What a propagator gives: rough positions, which the centring stage then refines and judges."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from pumpire_studio.core.camera import Point
from pumpire_studio.core.progress import Progress


class Proposal(NamedTuple):
    position: Point
    visible: bool


Anchors = dict[str, dict[int, Point]]
"""What a person placed or accepted, by sticker and then by recorded frame."""

Proposals = dict[str, dict[int, Proposal]]
"""By sticker and then by recorded frame."""


class Propagator(Protocol):
    """Made for one recording, and kept between calls so that work which ignores the anchors is done once."""

    def propose(self, frames: Sequence[int], anchors: Anchors, progress: Progress) -> Proposals:
        """Propose each sticker's position in each of `frames`, which rise and include the anchors' own."""
