"""Write "Heading: example, example" for a page, from its own tables and from the labels of its sub-pages.

Every term comes with a table that bears it out, so a label can be checked later without reading the others.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from dlorg.discovery.catalog.cross_listing import pages_up_from
from dlorg.discovery.catalog.terms import (
    LAST_RESORT,
    NAME,
    NAME_WORD,
    broader,
    depth_of,
    display,
    is_code,
    is_within,
    literal,
    truth_in,
)
from dlorg.embed.folders import telling_folders
from dlorg.embed.words import stems
from dlorg.records.catalog import ROOT, Description, StoredPage

BORNE_OUT, SURE = 0.15, 0.4  # the truth from which a table is evidence for a term, and no other is sought
SEARCHED = 200  # tables that are asked for evidence of a heading
MOST_EXAMPLES = 7
OTHER, WORKING = "Other subjects", "Working files and old copies"
UNCLEAR = "Tables whose names and columns do not tell their subject"
MENTION, UNNAMED = "Tables that mention", "More tables"


class Voice(NamedTuple):
    """What one entry of a page, a table or a sub-page, would have the label say."""

    weight: float
    terms: dict[str, float]  # with how truly each describes the entry
    evidence: dict[str, str]


class LabelWriter:
    def __init__(self, pages: Mapping[str, StoredPage], descriptions: Mapping[str, Description], room: int) -> None:
        self._pages, self._descriptions, self._room = pages, descriptions, room

    def labelled(self, page: StoredPage) -> StoredPage:
        """Return the page with its built-in label. Its sub-pages must have theirs."""
        if not page.parent:
            return page
        above = [term for key in pages_up_from(self._pages, page.parent) for term in self._pages[key].heading]
        voices = [*map(self._page_voice, page.children), *(self._table_voice(table, page) for table in page.tables)]
        evidence = self._evidence(page, (*page.heading, *filter(None, [page.name])))
        heading = [term for term in page.heading if term in evidence]
        name = page.name if page.name in evidence else ""
        if page.kind in ("subject", "project") and not heading and (not name or is_code(name)):
            chosen = {} if self._is_unclear(page) else _choose_heading(voices, above)
            heading, evidence = list(chosen), chosen | evidence
        known = [*above, *heading, name]
        start = self._start(page, heading, name, evidence)
        examples = {}
        # Examples would draw people to working files, and would pass for the subject of tables that tell none.
        if page.kind not in ("run", "working", "unclear") and not self._is_unclear(page):
            examples = _examples(voices, known, [] if name else heading, start, self._room - len(start or UNNAMED))
        listed = ", ".join(map(display, examples))
        if start:
            label = start[0].upper() + start[1:] + (listed and ": " + listed)
        elif examples:
            label = f"{UNNAMED}: {listed}"
        else:
            evidence = self._ends(page)
            label = f"{UNNAMED}: " + " to ".join(term[1:][-(self._room // 2 - 9) :] for term in evidence)
        return page.replace(
            label=shorten(label, self._room).rstrip(": "),
            heading=tuple(heading),
            evidence=evidence | examples,
            reworded=False,
            outdated=False,
        )

    def repaired(self, page: StoredPage, is_doubtful: Callable[[str], bool]) -> StoredPage:
        """Return the page with other evidence in place of doubtful tables, or with a new label if there is none."""
        doubted = [term for term, table in page.evidence.items() if is_doubtful(table)]
        found = self._evidence(page, doubted)
        return page.replace(evidence=page.evidence | found) if len(found) == len(doubted) else self.labelled(page)

    def distinct(self, page: StoredPage, taken: Sequence[str]) -> StoredPage:
        """Return the page with a label that none of its neighbours has, by naming its first table if need be."""
        first = next(tables_below(self._pages, page), "")
        if page.label not in taken or first not in self._descriptions:
            return page
        path = self._descriptions[first].path
        for piece in (path.rpartition("/")[2], path):
            suffix = f" (from {piece[-(self._room // 2) :]})"
            label = shorten(page.label, self._room - len(suffix)) + suffix
            if label not in taken:
                break
        return page.replace(label=label, evidence=page.evidence | {literal(piece): first})

    def _is_unclear(self, page: StoredPage) -> bool:
        """Return whether a page lies among the tables that tell no subject, where no heading is guessed."""
        return any(self._pages[above].kind == "unclear" for above in pages_up_from(self._pages, page.parent))

    def _start(self, page: StoredPage, heading: list[str], name: str, evidence: Mapping[str, str]) -> str:
        """Return the label's part before its examples, or an empty text if the page has no heading."""
        if page.kind in ("working", "unclear"):
            return WORKING if page.kind == "working" else UNCLEAR
        if page.kind == "other":
            if page.parent == ROOT:
                return OTHER
            return "" if self._is_unclear(page) else "Other"
        texts = list(map(display, heading))
        joint = "; " if any(" and " in text for text in texts) else " and "
        subject = joint.join(filter(None, ((", " if joint == " and " else joint).join(texts[:-1]), *texts[-1:])))
        if name and subject and not stems(subject) <= stems(display(name)):
            return subject if stems(display(name)) <= stems(subject) else f"{subject} ({display(name)})"
        # A word of a column or a value is no subject, and the label must not pass it off as one.
        truths = (truth_in(self._descriptions[evidence[term]], term) for term in heading if not depth_of(term))
        if subject and not name and max(truths, default=1) < NAME_WORD:
            return f"{MENTION} {subject}"
        return display(name) or subject

    def _evidence(self, page: StoredPage, terms: Sequence[str]) -> dict[str, str]:
        """Return a table that bears out each term, for those that have one."""
        best: dict[str, tuple[float, str]] = dict.fromkeys(terms, (0.0, ""))
        cited = (table for child in page.children for table in self._pages[child].evidence.values())
        for table in islice(chain(cited, tables_below(self._pages, page)), SEARCHED):
            if all(truth >= SURE for truth, _ in best.values()):
                break
            if description := self._descriptions.get(table):
                best = {term: max(found, (truth_in(description, term), table)) for term, found in best.items()}
        return {term: table for term, (truth, table) in best.items() if truth >= BORNE_OUT}

    def _ends(self, page: StoredPage) -> dict[str, str]:
        """Return the names of the first and the last table of a run."""
        first = last = page
        while first.children:
            first = self._pages[first.children[0]]
        while last.children and not last.tables:
            last = self._pages[last.children[-1]]
        ends = [table for table in (*first.tables[:1], *last.tables[-1:]) if table in self._descriptions]
        paths = [self._descriptions[table].path for table in ends]
        names = [path.rpartition("/")[2] for path in paths]
        return dict(zip(map(literal, names if len(set(names)) == len(names) else paths), ends, strict=True))

    def _table_voice(self, table: str, page: StoredPage) -> Voice:
        description = self._descriptions.get(table)
        terms = dict(description.terms) if description else {}
        if description and table in page.sole_tables and (folders := telling_folders(description.source)):
            terms[literal(folders[0])] = 0.0 if is_code(folders[0]) else 1.0
        return Voice(1.0, terms, dict.fromkeys(terms, table))

    def _page_voice(self, page_id: str) -> Voice:
        """A sub-page offers its name or heading, and then its examples, the first ones most."""
        page = self._pages[page_id]
        if page.kind in ("working", "unclear"):
            return Voice(0.0, {}, {})
        leading = {page.name: 0.0 if is_code(page.name) else 1.0} | dict.fromkeys(
            page.heading, 0.85 if page.name else 1
        )
        # A phrase from a column or two is too slight to speak for a sub-page, and so is a name inside a project.
        marks = "/" if page.name or page.kind == "run" else "/="
        evidence = {term: table for term, table in page.evidence.items() if term in leading or term[0] in marks}
        evidence = evidence or {term: table for term, table in page.evidence.items() if term[0] != "="}
        terms = {term: leading.get(term, 0.42 * 0.96**place) for place, term in enumerate(evidence)}
        for term in list(terms):
            for above in broader(term):
                terms[above] = max(terms.get(above, 0), 0.8 * terms[term])
                evidence.setdefault(above, evidence[term])
        return Voice(page.size ** (0.35 if page.name else 0.8 if page.heading else 0.2), terms, evidence)


def tables_below(pages: Mapping[str, StoredPage], page: StoredPage) -> Iterator[str]:
    """Yield the tables that live on a page or below it. Sub-pages take turns, so the first few are a fair sample."""
    yield from page.tables
    turns = zip_longest(*(tables_below(pages, pages[child]) for child in page.children))
    yield from (table for turn in turns for table in turn if table)


def _choose_heading(voices: list[Voice], above: Sequence[str]) -> dict[str, str]:
    """Return the narrowest term that is true of most of the page, or none, with its evidence."""
    support: dict[str, float] = defaultdict(float)
    for voice in voices:
        for term, truth in voice.terms.items():
            if truth >= BORNE_OUT and not any(is_within(other, term) for other in above):
                support[term] += voice.weight * truth * (0.8, 0.85, 1.0, 1.0)[depth_of(term)]
    best = max(support, key=support.__getitem__, default="")
    if not best or support[best] < 0.25 * sum(voice.weight for voice in voices):
        return {}
    return {best: max(voices, key=lambda voice: voice.terms.get(best, 0)).evidence[best]}


def _examples(voices: list[Voice], known: list[str], heading: list[str], start: str, room: int) -> dict[str, str]:
    """Return the terms that speak for most entries that the label does not yet speak for, with their evidence.

    `known` holds the terms that the reader has met on the way here, and `heading` those that concepts must be part of.
    """
    speakers = defaultdict(list)
    for number, voice in enumerate(voices):
        for term, truth in voice.terms.items():
            if (
                truth >= LAST_RESORT
                and (truth >= 0.3 or not depth_of(term))
                and not any(is_within(part, term) for part in known if part)
            ):
                speakers[term].append((number, truth * _merit(term, heading)))
    said, covered, chosen = set(stems(start)), [0.0] * len(voices), dict[str, str]()

    is_headed = bool(start) and not start.startswith((MENTION, "Other"))
    least = max(0.4, 0.06 * sum(voice.weight for voice in voices))  # for a phrase of the tables' own

    def gain(term: str) -> float:
        return sum(voices[number].weight * worth * (1 - covered[number]) for number, worth in speakers[term])

    while len(chosen) < MOST_EXAMPLES and speakers:
        best = max(speakers, key=gain)
        if gain(best) < 0.08:
            break
        is_name = best[0] == "=" or any(worth >= NAME and voices[n].weight == 1 for n, worth in speakers[best])
        is_slight = not is_name and not depth_of(best) and gain(best) < least and (is_headed or len(chosen) > 2)
        text, found = display(best), speakers.pop(best)
        is_repeat = stems(text) <= said or (not stems(text).isdisjoint(said) and _needs_new_words(best, chosen))
        if len(text) + 2 > room or is_slight or is_repeat or any(is_within(other, best) for other in chosen):
            continue
        chosen[best] = voices[max(found, key=lambda speaker: speaker[1])[0]].evidence[best]
        room -= len(text) + 2
        said |= stems(text)
        for number, worth in found:
            covered[number] += (1 - covered[number]) * min(worth, NAME) * 0.85
    return chosen


def _needs_new_words(term: str, chosen: Iterable[str]) -> bool:
    """Return whether a term adds too little if it repeats a word, as `college basketball` does after `basketball`."""
    return term[0] not in "/=" or any(is_within(term, other) for other in chosen)


def _merit(term: str, heading: list[str]) -> float:
    """Return how good an example a term makes. A concept outside the heading would make the page seem a mixture."""
    if not depth_of(term):
        return 1.0
    concepts = list(filter(depth_of, heading))
    if concepts and not any(is_within(term, part) for part in concepts):
        return 0.0
    # Under a field, its subjects are the next choice, so they are as good as any topic.
    is_under_field = any(depth_of(part) == 1 and is_within(term, part) for part in concepts)
    return (0.6, 1.0 if is_under_field else 0.9, 1.0)[depth_of(term) - 1]


def shorten(label: str, room: int) -> str:
    """Cut a label after a whole example if possible, or else after a whole word."""
    if len(label) <= room:
        return label
    start = label[: room + 1]
    return (start.rpartition(",")[0] or start.rpartition(" ")[0] or label[:room]).rstrip(" :")


def label_pages(
    pages: MutableMapping[str, StoredPage],
    page_ids: Sequence[str],
    descriptions: Mapping[str, Description],
    room: int,
    is_doubtful: Callable[[str], bool] = lambda _: False,
) -> list[str]:
    """Label those of the pages that have no label or have lost its evidence, and return the ids of the changed ones.

    Each page must come after those below it.
    """
    writer, written = LabelWriter(pages, descriptions, room), dict[str, None]()
    for page_id in page_ids:
        page = pages[page_id]
        pages[page_id] = writer.repaired(page, is_doubtful) if page.label else writer.labelled(page)
        if pages[page_id].label != page.label:
            written[page_id] = None
        taken = [pages[page_id].label, *(pages[child].label for child in page.children if child not in written)]
        for child in filter(written.__contains__, page.children):
            pages[child] = writer.distinct(pages[child], taken)
            taken.append(pages[child].label)
    return list(written)


def bottom_up(pages: Mapping[str, StoredPage], page_id: str = ROOT) -> list[str]:
    """Return the ids of a page and all below it, each after its sub-pages."""
    return [*(below for child in pages[page_id].children for below in bottom_up(pages, child)), page_id]
