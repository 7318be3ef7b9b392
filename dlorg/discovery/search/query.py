"""Take a query apart into the words, names and codes that are looked up."""

import re

from dlorg.discovery.index.terms import CODE, STOP_WORDS
from dlorg.embed.words import FUNCTION_WORDS, tokens, word_set

MAX_PHRASES = 8
SENTENCE_WORDS = 5
MAX_NAMES, NAME_WORDS = 40, 5
# Each list serves only a query that is in its language, since `die`, `war` and `son` are English words too.
OTHER_FUNCTION_WORDS = (
    word_set("""
        aber alle allen aller als am an auch auf aus bei bis da das dass dem den denen der deren des die diese dieser
        durch ein eine einem einen einer eines er es finde für gib gibt haben hat ich ihr ihre ihren im in ist jede
        jedem jeden jeder jedes kein keine mehr mir mit nach nicht noch oder ohne pro sich sie sind über um und unter
        viel viele vom von vor wann war waren was welche welchem welchen welcher welches wer werden wie wir wird wo
        wurde wurden zeige zu zum zur zwischen
    """),
    word_set("""
        à au aux avec ce ces chaque combien comment d dans de des du elle en entre est et il l la le les leur où ou par
        pas plus pour qu quand que quel quelle quelles quels qui sont sur tous un une y
    """),
    word_set("""
        a al cada como cómo con cuál cuáles cuándo cuántas cuánto cuántos de del dónde el en entre es hay la las los más
        o para por que qué quién se son su sus todos un una y
    """),
    word_set("""
        a ao as cada com como da das de do dos e é em entre há mais na nas no nos o onde os ou para por quais qual
        quando quantas quanto quantos que quem são todos um uma
    """),
    word_set("""
        a al alla che chi come con da dei del della delle di dove e è gli i il in la le nel nella ogni per più quale
        quali quando quante quanti sono tra tutti un una
    """),
    word_set(
        "aan alle bij de die een en er heeft het hoe hoeveel in is met naar op per van voor waar wat welke wie zijn"
    ),
)
_QUOTED = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')
_PUNCTUATION = ".,;:?!¿¡()'\"“”„«»"
_POSSESSIVE = re.compile(r"['’]s$")


def telling_words(query: str) -> list[str]:
    """Return the query's words, without the function words of English and of the language that it seems to be in."""
    found = tokens(query)
    skipped = max((FUNCTION_WORDS, *OTHER_FUNCTION_WORDS), key=lambda words: len(words.intersection(found)))
    words = [word for word in found if word not in STOP_WORDS]
    return [word for word in words if word not in skipped] or words


def is_sentence(query: str) -> bool:
    """Tell whether a query is a question or a request, and not a title or a list of keywords."""
    found = tokens(query)
    return len(found) >= SENTENCE_WORDS and not is_title(query) and len(found) - len(telling_words(query)) >= 2


def is_title(query: str) -> bool:
    """Tell whether all of a query's longer words have capitals, which then mark no names."""
    return not any(word[0].islower() for word in query.split() if len(word) > 3)


def capitalized_words(query: str) -> set[str]:
    """Return the words of a sentence that are written like names."""
    return {word for chunk in query.split()[1:] if not chunk.islower() for word in tokens(chunk)}


def exact_phrases(query: str) -> list[str]:
    """Return the whole query, then the phrases that it quotes and the codes that it holds."""
    whole = quoted[1] if (quoted := _QUOTED.fullmatch(query)) else query
    codes = filter(CODE.search, (word.strip(_PUNCTUATION) for word in whole.split()))
    return list(dict.fromkeys([whole, *_QUOTED.findall(whole), *codes]))[:MAX_PHRASES]


def possible_names(query: str) -> list[str]:
    """Return the runs of words that could be a whole cell or column name: several words, or one with a capital."""
    words, telling = (
        [_POSSESSIVE.sub("", word.strip(_PUNCTUATION)) for word in query.split()],
        set(telling_words(query)),
    )
    edges = [at for at, word in enumerate(words) if telling.intersection(tokens(word))]
    runs = [
        words[first : last + 1]
        for first in edges
        for last in edges
        if first < last < first + NAME_WORDS or (first == last and not words[first].islower() and len(words[first]) > 1)
    ]
    runs.sort(key=lambda run: run[0].islower() + run[-1].islower())
    return list(dict.fromkeys(" ".join(run) for run in runs if len(run) < len(words)))[:MAX_NAMES]
