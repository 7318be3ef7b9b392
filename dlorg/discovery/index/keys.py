"""A value's key: what is left when differences of writing are taken away.

The same SQL makes the keys in the index, the key of a query and the condition of a join, so they cannot disagree.
"""

from functools import cache

import duckdb

from dlorg.embed.words import STROKED, UNSTROKED
from dlorg.sql import connect, literal

MAX_CHARS = 200  # longer values are prose, and are compared by their beginning
_MARKS_MATTER = r"[\x{0900}-\x{109f}\x{1780}-\x{17ff}\x{3040}-\x{30ff}]"  # in Indic scripts, Thai, Khmer and kana
# `Smith, Ann` is `Ann Smith`, but `Acme, Inc.` and `Paris, TX` keep their order.
_SUFFIXES = "inc|incorporated|ltd|limited|llc|plc|corp|corporation|jr|sr"
_INVERTED = rf"^([^,\d]+), *({_SUFFIXES})\.?$|^([^,\d]+), *([^,\d ][^,\d]{{2,}})$"
_FOOTNOTED = r"^([^[]+ [^[]+)(?:\[\d+\])+$"  # a name of several words, since `sensor[1]` is not `sensor[2]`
_DIFFERENCES = "|".join(
    [
        r"^[$€£+]?(-?)0*(\d+)\.0+%?$",  # 12.0 is 12
        r"^(-\d+)%?$|^[$€£+]?(-?\d+\.\d*[1-9])0*%?$",  # but -12 and 1.2 are not
        r"^0+(\d)",
        r"^(?:(?:mrs?|ms|miss|mx|dr|prof|sir|dame|rev|hon|sen|rep|gov)[.\s]+)+([^\d\s.])",  # but MS 12 is a code
        r" 00:00:00$",
        r"\b(s)(?:ain|tree)(te?)\b",
        r" (inc|corp)(?:orporated|oration)$",
        r"^the | and ",
        # Spaces, punctuation and symbols. Each query would spend milliseconds on compiling [^\pL\pN].
        r"[[:cntrl:] [:punct:]\x80-\xbb\x{2000}-\x{20cf}\x{3000}-\x{3003}]",
    ]
)


def key_sql(text: str) -> str:
    """Return SQL for the key of a text expression; it is NULL if there is only punctuation."""
    return f"nullif({stripped_sql(text)}, '')"


def stripped_sql(text: str) -> str:
    """Return SQL for the key, or an empty text if there is none. DuckDB works out `key_sql` twice, and this once."""
    bare = f"if(regexp_matches({text}, '{_MARKS_MATTER}'), nfc_normalize({text}), strip_accents({text}))"
    letters = f"replace(translate(lower(trim({bare})), '{STROKED}', '{UNSTROKED}'), 'ß', 'ss')"
    ordered = rf"trim(regexp_replace({letters}, '{_INVERTED}|{_FOOTNOTED}', '\1\4\5 \2\3'))"
    shortened = f"replace({ordered}, ' limited', ' ltd')"
    return rf"regexp_replace({shortened}, '{_DIFFERENCES}', '\1\2\3\4\5\6\7\8\9', 'g')"


def hash_sql(key: str) -> str:
    """Return SQL for a key's hash. Unlike DuckDB's own hash, MD5 is the same in every release."""
    return f"md5_number_lower({key})"


def hash_values(values: list[str]) -> list[tuple[int | None, int]]:
    """Return the hash of each value's key, and that of the value as it is written."""
    if not values:
        return []
    texts = ", ".join(literal(value[:MAX_CHARS]) for value in values)
    with database().cursor() as cursor:
        hashes = f"{hash_sql(key_sql('value'))}, {hash_sql('value')}"
        return cursor.execute(f"SELECT {hashes} FROM unnest([{texts}]) AS given(value)").fetchall()


@cache
def database() -> duckdb.DuckDBPyConnection:
    """Return the database that all calls take cursors from; opening one takes longer than sketching a table."""
    return connect(threads=1, temp_directory="")
