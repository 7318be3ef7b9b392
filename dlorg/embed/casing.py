"""Give words back their capitals, for a model that tells capitals apart."""

from collections.abc import Callable, Sequence, Sized
from functools import cache


def with_capitals(texts: Sequence[str], tokenize: Callable[[str], Sized]) -> list[str]:
    """Capitalize each lower-case word that the model's vocabulary then spells in fewer pieces.

    Names are split into lower-case words, and such a model hardly knows `krankenhaus`, though it knows `Krankenhaus`.
    """

    @cache
    def spelled(word: str) -> str:
        return min(word, word.capitalize(), key=lambda form: len(tokenize(form))) if word.islower() else word

    return [" ".join(map(spelled, text.split(" "))) for text in texts]
