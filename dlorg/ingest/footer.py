"""Find the footnotes and the totals below a table."""

import re
from collections.abc import Sequence

from dlorg.ingest.flags import cell_kind
from dlorg.ingest.rows import Row, Rows, filled, first_text, is_period, is_rule

FOOTNOTE = re.compile(
    r"(?i:sources?|notes?|footnotes?|quellen?|fuentes?|fontes?|notas?|bron|anmerkung(en)?|stand|champ|lecture"
    r"|źródło|uwag[ai]|zdroj|forrás|källa|kilde|lähde|kaynak|sursa|izvor|источник|примечани[ея]|джерело|πηγή) ?\d?:"
    r"|(?:[备備]?注|(?:资料|数据|資料)(?:来源|來源|出所)?|出典|出所|자료|출처) ?\d?[:：)）]"
    r"|[*†‡©¹²³⁴⁵⁶⁷⁸⁹]+ ?\w|# |```|[(\[](\w|(?i:note) \d+)[)\]] |\(\d+ rows|[-_=]{5,}$"
)
# The heading of a list of marks and their meanings, which is no table of its own.
LEGEND = re.compile(
    r"(?i:(symbol )?legend|key|symbols|(foot)?notes?|special values?|zeichenerklärung|légende|leyenda"
    r"|((available|observation|status|data|quality|confidentiality|special) )?flags"
    r"|legend[ae]|notas|símbolos|signos convencionales|objaśnienia|условные обозначения):?"
)
NUMBERED = re.compile(r"(\d\d?|[a-z])[.)/]? +[^\W\d]\S*( \S+){3}")  # as in "1 Estimates include late returns."
MARKED = re.compile(r"(\d\d?|[a-z])[)/] +[^\W\d].*\.$")  # as in "1/ Preliminary."
FACT = re.compile(r"\w: \S|\w：")  # as in "Last update: today"
PAGE_NUMBER = re.compile(r"(?i:(page|seite|p[aá]gina|strona|sida) \d+ ?(of|von|de|sur|di|van|z|av|/) ?\d+)")


def may_be_footnote(cells: Sequence[str], width: int) -> bool:
    """Tell whether a row is narrow enough to lie among the footnotes."""
    text = first_text(cells)
    if width == 1:
        return text.startswith("```")
    is_numbered = filled(cells) == 2 < width and bool(NUMBERED.match(" ".join(filter(None, cells))))
    return filled(cells) <= (max(2, width // 2) if FOOTNOTE.match(text) else 2 if is_numbered else 1)


def before_footnotes(rows: Rows) -> Rows:
    """Return the rows without those that plainly are footnotes, of which a short table may have more than rows."""
    end = len(rows)
    for place in range(len(rows) - 1, 2, -1):
        if filled(rows[place]) > 2:
            return rows[:end]
        text = rows[place][0]
        if filled(rows[place]) == 1 and (FOOTNOTE.match(text) or NUMBERED.match(text) or LEGEND.fullmatch(text)):
            end = place
    return rows


def find_footer(tail: Sequence[Row], kinds: list[str]) -> int:
    """Return the place in `tail` at which footnotes begin; all rows after the first footnote are narrow."""
    start, width = len(tail), len(kinds)
    for place in range(len(tail) - 1, 0, -1):
        cells = tail[place][1]
        if not (filled(cells) <= 2 < width) or cell_kind("".join(cells[1:])) == "number":
            break
        if filled(cells) == 1 and LEGEND.fullmatch(cells[0]):
            start = place
    for place in range(start - 1, 0, -1):
        line, cells = tail[place]
        if not may_be_footnote(cells, width):
            break
        above_line, above = tail[place - 1]
        after_blank = line > above_line + 1 + "".join(above).count("\n")
        if _is_footnote(cells, kinds, stands_apart=after_blank or len(cells) < width == len(tail[0][1])):
            start = place
    return _start_of_remarks(tail[:start], kinds)


def is_page_furniture(cells: Sequence[str]) -> bool:
    """Tell whether a row is a rule across several columns, or a page's number, as printed reports have them."""
    if filled(cells) == 1:
        return bool(PAGE_NUMBER.fullmatch(first_text(cells)))
    return is_rule(cells) and len(cells[0]) > 4 and all(len(cell) > 2 for cell in cells if cell)


def has_figures(cells: Sequence[str]) -> bool:
    return any(cell_kind(cell) in ("number", "date") for cell in cells)


def _start_of_remarks(tail: Sequence[Row], kinds: list[str]) -> int:
    """Return the place at which loose words begin, in the rows without figures that follow the last full one."""
    start = len(tail)
    while start and not has_figures(tail[start - 1][1]):
        start -= 1
    above = [cells for _, cells in tail[:start]]
    if start in (0, 1, len(tail)) or "number" not in kinds or any(filled(row) <= len(kinds) / 2 for row in above[-5:]):
        return len(tail)
    labels = [row[0] for row in above]
    is_series = all(map(is_period, labels)) and set(kinds[1:]) <= {"number", ""}
    for place, (line, row) in enumerate(tail[start:], start):
        is_apart = line > tail[place - 1][0] + 1 + "".join(tail[place - 1][1]).count("\n")
        is_merged = len(set(row)) == 1 < len(row) and row[0].count(" ") > 3  # as one cell is copied from a web page
        if is_merged or (is_series and not is_period(row[0]) and cell_kind(row[0]) == "text" and _has_words(row[1:])):
            return place
        if filled(row) == 1 and _is_remark(row[0], labels, is_apart=is_apart):
            return place
        misplaced = any(cell_kind(c) and kind in ("number", "date") for c, kind in zip(row, kinds, strict=False))
        if misplaced and not row[0] and all(labels) and all(filled(r) <= len(kinds) / 3 for _, r in tail[start:]):
            return start
    return len(tail)


def _has_words(cells: Sequence[str]) -> bool:
    return any(cell_kind(cell) == "text" and len(cell) > 3 for cell in cells)


def _is_remark(text: str, labels: Sequence[str], *, is_apart: bool) -> bool:
    """Tell whether a cell that is alone in its row is unlike the labels of the rows: a rule, a fact or a sentence."""
    is_fact = bool(FACT.search(text)) and not any(map(FACT.search, labels))
    is_long = len(text) > 2 * max(map(len, labels)) and text.count(" ") > (2 if is_apart else 5)
    return is_rule([text]) or is_fact or is_long


def _is_footnote(cells: list[str], kinds: list[str], *, stands_apart: bool) -> bool:
    """Tell a footnote from a last row with few values, by its words, its place or its column."""
    text = first_text(cells)
    column, prose = cells.index(text), text.count(" ") >= 3
    out_of_place = kinds[column : column + 1] in (["number"], ["date"]) and cell_kind(text) == "text"
    if FOOTNOTE.match(text):
        return filled(cells) == 1 or stands_apart or out_of_place
    if filled(cells) > 1:  # a number in one cell and its note in the next, where figures belong
        return kinds[column + 1 : column + 2] == ["number"] and bool(cells[column + 1])
    if column == 0 and "number" in kinds[1:] and (MARKED.match(text) or (stands_apart and text.endswith(":"))):
        return True
    is_sentence = prose and text.endswith(".") and (NUMBERED.match(text) or text.count(" ") > 5)
    if is_sentence and "number" in kinds[column + 1 :]:
        return column == 0
    return column <= 1 and ((out_of_place and (column == 0 or prose)) or (prose and stands_apart))
