"""Recognize the totals that end a table, and the balances around the entries of a statement."""

import re
from collections.abc import Sequence

from dlorg.ingest.flags import FLAG_REGEX
from dlorg.ingest.rows import Rows, first_text
from dlorg.ingest.spellings import kind_of

TOTAL = re.compile(
    r"(?i:(grand |overall )?totals?|sum|summe|(gesamt|end)summe|gesamt|insgesamt|zusammen|totaal|total[et]|totais|summa"
    r"|total g[eé]n[eé]ral|total geral|totale (generale|complessivo)|i alt|yhteensä|ogółem|razem|celkem|spolu|összesen"
    r"|ukupno|skupaj|(genel )?toplam|итого|всего|всього|разом|общо|σύνολο|合計|合计|総計|总计|總計|합계|총계):?"
)
# These may also name an ordinary row, as "Rainfall total" and "Total exports" do.
NAMED_TOTAL = re.compile(rf"\w+ {TOTAL.pattern}|{TOTAL.pattern}( \w+){{1,3}}|(?i:ensemble|all( \w+)?)")
STATISTIC = re.compile(
    r"(?i:average|mean|median|min(imum)?|max(imum)?|durchschnitt|mittelwert|moyenne|promedio|média):?"
)
SUMMARY = re.compile(rf"{STATISTIC.pattern}|(?i:count|std|std\.? ?dev\.?|standard deviation|variance)")
SUBTOTAL = re.compile(r"(?i:(sub|sous)[- ]?totale?|zwischensumme)")
BALANCE = re.compile(
    r"(?i:#?((opening|closing|beginning|starting|ending|final|previous) balance\b.{0,25}"
    r"|new balance(:| (as (of|at|on)|on|at) .{6,20})?"
    r"|balance( (brought|carried) forward| [bc]/[fd]| as (of|at|on) .{6,20})?:?"
    r"|(\w+ )?(\w*saldo|solde|\w*kontostand|zůstatek|остаток)\b.{0,25}))"
)
MAX_CLOSING_ROWS = 6
SMALL_SUM = 50


def is_balance(cells: Sequence[str], kinds: list[str]) -> bool:
    """Tell whether a row gives a balance or a total, and lacks the date with which the table's entries start."""
    if kinds[:1] != ["date"] or not cells or kind_of(cells[0]) == "date":
        return False
    found = [kind_of(FLAG_REGEX.sub(r"\1", cell[:200])) for cell in cells]
    labels = [cell for cell, kind in zip(cells, found, strict=True) if kind == "text" and len(cell) > 3]
    return "number" in found and len(labels) == 1 and bool(BALANCE.fullmatch(labels[0]) or TOTAL.fullmatch(labels[0]))


def count_totals(rows: Rows, kinds: list[str]) -> int:
    """Count the last rows that are totals or balances, with any averages and extremes below those."""
    below = next((count for count, row in enumerate(reversed(rows)) if not STATISTIC.fullmatch(first_text(row))), 0)
    count = _count_closing(rows[: len(rows) - below], kinds)
    if below and any(SUMMARY.fullmatch(first_text(row)) for row in rows[: len(rows) - below - count]):
        return 0  # the table itself is one of statistics
    return count and count + below


def may_close(cells: Sequence[str], kinds: list[str]) -> bool:
    """Tell whether a last row makes it worth counting the totals."""
    return _is_labelled_total(cells) or is_balance(cells, kinds) or bool(STATISTIC.fullmatch(first_text(cells)))


def _count_closing(rows: Rows, kinds: list[str]) -> int:
    count = 0
    while count < min(MAX_CLOSING_ROWS, len(rows) - 1) and is_balance(rows[-1 - count], kinds):
        count += 1
    return count + _is_total(rows[: len(rows) - count])


def _is_labelled_total(cells: Sequence[str]) -> bool:
    labels = [cell for cell in cells if kind_of(cell) not in ("", "number")]
    return len(labels) == 1 and bool(TOTAL.fullmatch(labels[0]) or NAMED_TOTAL.fullmatch(labels[0]))


def _is_total(rows: Sequence[Sequence[str]]) -> bool:
    """Tell whether the last row is labelled as a total, and has a figure as large as the sum of those above.

    Under a label with a further word, which may name an ordinary row, the figure must be that very sum.
    """
    if len(rows) < 3 or not _is_labelled_total(rows[-1]):
        return False
    *above, last = rows
    label = next(cell for cell in last if kind_of(cell) == "text")
    if any(label in row for row in above):
        return False
    above = [row for row in above if not any(map(SUBTOTAL.fullmatch, row))]
    figures = {at: _size(cell) for at, cell in enumerate(last) if kind_of(cell) == "number"}
    columns = [(figure, [_size(row[at]) for row in above if at < len(row)]) for at, figure in figures.items()]
    if TOTAL.fullmatch(label):
        telling = [(figure, sum(terms)) for figure, terms in columns if figure or any(terms)]
        return any(_reaches(*pair) for pair in telling) if telling else bool(columns)
    # Among several columns, one may add up by chance, unless its sum has many digits.
    sums = [figure for figure, terms in columns if _is_exact_sum(figure, terms)]
    is_precise = any(len(f"{abs(figure):.2f}".replace(".", "").strip("0")) > 2 for figure in sums)
    return is_precise or len(sums) >= min(2, max(1, len(columns)))


def _reaches(figure: float, total: float) -> bool:
    """Tell whether a figure is at least a sum, and no nearer to zero. Any figure would exceed a sum of losses."""
    return min(figure - total, abs(figure) - abs(total)) >= -0.01 * abs(total)


def _is_exact_sum(figure: float, terms: list[float]) -> bool:
    """A few small terms may add up by chance."""
    is_telling = sum(map(bool, terms)) > (2 if abs(figure) > SMALL_SUM else 3)
    return bool(figure) and is_telling and abs(figure - sum(terms)) < 0.005


def _size(cell: str) -> float:
    """Return roughly the value of a number in any spelling."""
    found = (
        re.fullmatch(r"\D*(\d[\d.,' ]{0,20}?)(?:[.,](\d\d?|\d{4,}))?\D*", cell) if kind_of(cell) == "number" else None
    )
    if not found:
        return 0.0
    size = float(f"{re.sub('[^0-9]', '', found[1])}.{found[2] or 0}".rjust(2, "0"))
    return -size if re.search("[-−(]", cell) else size
