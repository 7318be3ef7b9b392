"""Search every row of a large column for personal data.

DuckDB cuts out the few passages that could be personal, and `free_text` judges them as it would whole cells.
"""

from dlorg.ingest.engine import open_cursor
from dlorg.quality.free_text import (
    EMAIL,
    LABEL_WORDS,
    LETTERED,
    NUMBER,
    NUMBERS_PER_SHAPE,
    PERSONAL_LABELS,
    TYPESET_MARKS,
    holds_personal_data,
)
from dlorg.quality.names import ADDRESSED, CAPITALIZED_RUN
from dlorg.quality.words import word_lists
from dlorg.sql import literal, quote

PASSAGES_AT_ONCE = 20_000

_WHOLE_NUMBER = rf"(?:{NUMBER}|{LETTERED})(?:$|[^0-9.]|\.$|\.[^0-9])"
_LABEL = rf"(?:[^\s0-9]+ +){{0,{LABEL_WORDS}}}[^\s0-9]*"
_LABELLED_NUMBER = rf"(?:^|[^0-9.]|{_LABEL}[^0-9.]|{_LABEL}[^0-9]\.){_WHOLE_NUMBER}"


def column_holds_personal_data(source: str, name: str, *, of_codes: bool) -> bool:
    """Return what `holds_personal_data` would for all the cells of a column, without fetching them."""
    dealings = dealings_pattern()
    anything = rf"@|(?:^|[^0-9.]|[^0-9]\.){_WHOLE_NUMBER}|[0-9][{TYPESET_MARKS}][0-9]|{dealings}"
    skipped = "regexp_full_match(cell, '[0-9][0-9 ./-]*')" if of_codes else "false"
    with open_cursor() as cursor:
        cursor.execute(
            f"create temp table candidates as select cell from (select {quote(name)} as cell from {source}) "
            f"where case when {_matches('cell', anything)} then not {skipped} end"
        )
        if not cursor.execute("select 1 from candidates limit 1").fetchall():
            return False
        named = f"select distinct cell from candidates where {_matches('cell', dealings, CAPITALIZED_RUN)}"
        emails = f"select min(passage) from ({_passages(EMAIL, 'cell')}) group by split_part(passage, '.', -1)"
        for query in (emails, _numbers_query(), named):
            cursor.execute(query)
            while passages := cursor.fetchmany(PASSAGES_AT_ONCE):
                if holds_personal_data((passage for (passage,) in passages), of_codes=of_codes):
                    return True
    return False


def dealings_pattern() -> str:
    """Return a pattern for the words without which a name does not count."""
    return rf"{_any_word('dealings')}(?:$|[^a-zA-Z])|{ADDRESSED}"


def marked_number_pattern() -> str:
    """Return a pattern for the numbers that a plus, a bracket or a label tells from codes."""
    return rf"[+(][0-9]|{_any_word(*PERSONAL_LABELS)}[^0-9]*[0-9]"


def _numbers_query() -> str:
    """Return a query for a few numbers of each shape and kind of label, so that a rare one is not lost among codes."""
    plain = f"if(strlen(cell) = length(cell), cell, translate(cell, {literal(TYPESET_MARKS)}, '  ---'))"
    return f"""
        select unnest(min_by(passage, hash(passage), {NUMBERS_PER_SHAPE})) from ({_passages(_LABELLED_NUMBER, plain)})
        group by
            translate(regexp_extract(passage, '[0-9+(].*[0-9]'), '012345678', '999999999'),
            {_matches("passage", "[A-Z]{2} ?[0-9]")},
            {_matches("passage", _any_word(*PERSONAL_LABELS))},
            {_matches("passage", _any_word("code"))}
    """


def _passages(pattern: str, text: str) -> str:
    return f"select unnest(regexp_extract_all({text}, {literal(pattern)})) as passage from candidates"


def _matches(text: str, *patterns: str) -> str:
    return " and ".join(f"regexp_matches({text}, {literal(pattern)})" for pattern in patterns)


def _any_word(*subjects: str) -> str:
    entries = (entry for subject in subjects for entry in word_lists()[subject])
    return f"(?:^|[^a-zA-Z])(?i:{'|'.join(entry.strip('*').replace('_', '.?') for entry in entries)})"
