"""How long work reports to whoever waits for it."""

from collections.abc import Callable, Collection, Iterator

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the steps done and their total (0 if unknown). It cancels by raising `Cancelled`."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress of work that nobody watches."""


def counted[Item](items: Collection[Item], stage: str, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    progress(stage, len(items), len(items))
