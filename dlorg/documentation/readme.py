"""Find what a README, or any other text, says about files and their columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from dlorg.documentation import vocabulary as words
from dlorg.documentation.blocks import Block
from dlorg.documentation.field_lists import are_values
from dlorg.documentation.names import files_in, is_file, name_key, name_words, written_path
from dlorg.documentation.outline import NameList, Section, outline
from dlorg.documentation.passages import Document, Field, Passage
from dlorg.documentation.prose import DESCRIPTION_CHARACTERS, count_words, one_line, sentences, shorten

ENOUGH_CHARACTERS = 200  # after which no further paragraph is added
PROSE_WORDS = 4
SOFTWARE = re.compile(
    r"\b(?:(?:pip3?|npm|yarn|conda|cargo|gem|brew) (?:install|add)|docker[ -](?:run|compose)|dbt run)"
)
NO_PROSE = re.compile(r"doi\.org/|\bdoi:|^\W*(?:\w+\W+){0,4}https?://\S+$|^(?:©|copyright\b)", re.I)
DANGLING = " :-–—|,()"


def read_readme(blocks: list[Block]) -> Document:
    sections = outline(blocks)
    top = _top_section(sections)
    column_lists = [(s, found) for s in sections for found in s.lists if _lists_columns(found)]
    held = Counter(id(holder) for section, _ in column_lists for holder in section.ancestry())
    passages: list[Passage] = []
    for section in sections:
        passages += _about_heading(section) if section is not top or section.heading.files() else ()
        passages += (passage for found in section.lists for passage in _about_entries(section, found))
    for section, found in column_lists:
        passage = Passage(names=_subjects(section, found, top), fields=tuple(found.entries))
        lead = f"{section.heading.text} {found.before.text[-200:] if found.before else ''}"
        passage = passage.replace(is_announced=bool(found.header) or words.has_word(lead, words.COLUMN))
        own = section.parent if words.has_word(section.heading.text, words.COLUMN | words.CODEBOOK) else section
        if own and own.parent and own is not top and held[id(own)] == 1 < len(column_lists):
            passage = passage.replace(heading=one_line(own.heading.text), description=_prose(own.blocks))
        passages.append(passage)
    passages += _column_sections(sections, top)
    passages += (passage for section in sections for passage in _about_sentences(section))
    cells = [cell for block in blocks for row in block.rows for cell in row]
    return Document(
        kind="text",
        passages=tuple(passages),
        general=Passage(
            title=one_line(top.heading.text) if _is_subject(top.heading.text) and not top.heading.files() else "",
            description=_introduction(sections, top),
            licence=_licence(sections),
        ),
        mentions=tuple(dict.fromkeys(name for block in (*blocks, *cells) for name in block.files())),
        is_about_software=any(SOFTWARE.search(block.text) for block in blocks),
        is_descriptor="no",
    )


def _top_section(sections: list[Section]) -> Section:
    """Return the section whose heading is the text's title, or the one before all headings if it has none."""
    if len(sections) == 1 or sum(count_words(block.text) for block in sections[0].blocks) > 12:
        return sections[0]
    first = sections[1]
    is_alone = sum(section.heading.level == first.heading.level for section in sections) == 1
    return first if is_alone or (first.heading.level == 1 and not first.heading.files()) else sections[0]


def _is_subject(heading: str) -> bool:
    """Return whether a heading says more than "Data", "Overview" or "Columns"."""
    plain = words.OVERVIEW | words.ASIDE | words.DATA | words.COLUMN | words.TABLE | words.TABLES | words.CODEBOOK
    return any(word not in plain and word not in words.README | words.FILLERS for word in name_words(heading))


def _heading_names(heading: Block) -> list[str]:
    """Return the files in a heading, or else what may be a table's name in it."""
    if files := heading.files():
        return files
    bare = " ".join(word for word in name_words(heading.text) if word not in words.TABLE and word != "the")
    names = [heading.text, bare, *heading.marked, re.split(r":|\s[-–—(]", heading.text)[0]]
    return [name for name in dict.fromkeys(names) if _is_subject(name)]


def _about_heading(section: Section) -> Iterator[Passage]:
    """Yield a section's prose, for the file or table in its heading."""
    title = ""
    if any(map(_is_aside, section.ancestry())) and not section.heading.files():
        return
    if files := section.heading.files():
        title = section.heading.text
        for name in files:
            title = title.replace(name, "").replace(name.rpartition("/")[2], "")
        title = re.sub(r"^\d+[.)]\s*", "", one_line(title)).strip(DANGLING)
        title = title if _is_subject(title) and not section.heading.text.startswith(f"{title}:") else ""
    entries = (entry for found in section.lists for entry in found.entries)
    stated = next((entry.description for entry in entries if name_key(entry.name) in words.OVERVIEW), "")
    description = _prose(section.blocks, files, fewest_words=2) if not stated or section.lists[0].header else stated
    if (names := _heading_names(section.heading)) and (description or title):
        yield Passage(names=tuple(names), title=title, description=description)


def _lists_columns(found: NameList) -> bool:
    entries = found.entries
    is_other = any(is_file(entry.name) for entry in entries) or are_values([entry.description for entry in entries])
    return not is_other and (len(entries) > 1 or bool(found.header))


def _about_entries(section: Section, found: NameList) -> Iterator[Passage]:
    """Yield the entries of a list of files, folders or tables."""
    lead = f"{section.heading.text} {found.before.text[-80:] if found.before else ''}"
    of_tables = words.has_word(found.header, words.TABLE) or (
        words.has_word(lead, words.TABLES) and not words.has_word(f"{lead} {found.header}", words.COLUMN)
    )
    for entry in found.entries if not _is_aside(section) else ():
        names = Block("item", text=entry.name, marked=[entry.name] * ("," not in entry.name)).files()
        if not names and (of_tables or entry.name.endswith("/")):
            names = [written_path(entry.name)]
        is_sentence = not found.header and any(
            block.text.startswith(f"{entry.name} {entry.description[:10]}") for block in section.blocks
        )
        if names and not is_sentence and _own_words(entry.description, files_in(entry.description)):
            yield Passage(names=tuple(names), description=_joined(sentences(entry.description)))


def _subjects(section: Section, found: NameList, top: Section) -> tuple[str, ...]:
    """Return the tables that a list of columns is said to be of."""
    if found.table:
        return (found.table,)
    if found.before and (leading := _leading_files(found.before)):
        return tuple(leading)
    if files := next(filter(None, (s.heading.files() for s in section.ancestry())), None):
        return tuple(files)
    mentioned = {name for block in section.blocks for name in block.files()} if section is not top else set()
    headings = [name for s in section.ancestry() if s is not top for name in _heading_names(s.heading)]
    return (*(mentioned if len(mentioned) == 1 else ()), *headings)


def _leading_files(block: Block) -> list[str]:
    """Return the files of a paragraph's last sentence that has any, but for a schema that it links to."""
    for sentence in reversed(sentences(one_line(block.text))):
        if files := [name for name in block.files(sentence) if not words.is_named_as_documentation(name)]:
            return files
    return []


def _column_sections(sections: list[Section], top: Section) -> Iterator[Passage]:
    """Yield the lists in which each column has a heading of its own."""
    children: dict[int, list[Section]] = {}
    for section in sections[1:]:
        children.setdefault(id(section.parent), []).append(section)
    for siblings in children.values():
        parent = siblings[0].parent
        if parent and (words.has_word(parent.heading.text, words.COLUMN | words.CODEBOOK) or parent.heading.files()):
            fields = [Field(name=s.heading.text, description=_prose(s.blocks, fewest_words=1)) for s in siblings]
            if _lists_columns(found := NameList(fields, None)):
                yield Passage(names=_subjects(parent, found, top), fields=tuple(fields))


def _about_sentences(section: Section) -> Iterator[Passage]:
    """Yield each sentence whose subject is a file, with those after it that name no other."""
    for block in section.blocks if not _is_aside(section) else ():
        found = sentences(one_line(block.text)) if block.kind != "code" and block.files() else []
        for at, sentence in enumerate(found):
            files = block.files(sentence)
            before, name, rest = sentence.partition(files[0]) if files else ("", "", "")
            opening = name_words(before.rpartition(",")[2] if count_words(before) <= 3 else before)
            is_subject = name and words.BEFORE_SUBJECT.issuperset(opening) and _own_words(rest, files) >= 2
            if is_subject and not _announces(sentence):
                others = next((end for end in range(at + 1, len(found)) if block.files(found[end])), len(found))
                joint = files if re.match(r"\s*(,|&|\w{1,3}\s+\S+\.\w{2,7}\b)", rest) else files[:1]
                yield Passage(names=tuple(joint), description=_joined(found[at:others]))


def _own_words(text: str, files: list[str]) -> int:
    """Count the words of a text besides those in the names of files."""
    return count_words(text) - sum(count_words(name) for name in files if name in text)


def _introduction(sections: list[Section], top: Section) -> str:
    """Return the first prose: under the title, or in a section such as "About" or "Data"."""
    opening = [s for s in sections[:8] if s is top or not s.parent or not _is_subject(s.heading.text)]
    opening = [
        s for s in opening if not any(_is_aside(a) or (a is not top and a.heading.files()) for a in s.ancestry())
    ]
    opening = [s for s in opening if s is top or not words.has_word(s.heading.text, words.COLUMN)]
    following = [s for s in sections[1:3] if s.parent is top and not _is_aside(s) and not s.lists]
    found = (_prose(s.blocks, top.heading.files()) for s in opening)
    return next(filter(None, found), "") or (_prose(following[0].blocks) if len(sections) == 3 and following else "")


def _with_items(blocks: list[Block]) -> Iterator[Block]:
    """Yield the blocks, with a short list as part of the sentence that it completes."""
    for at, block in enumerate(blocks):
        items = list(takewhile(lambda item: item.kind == "item" and not item.files(), blocks[at + 1 : at + 7]))
        is_open = (
            block.kind == "paragraph" and block.text.endswith(":") and not words.has_word(block.text, words.COLUMN)
        )
        if is_open and 0 < len(items) < 6:
            listed = "; ".join(one_line(item.text).rstrip(".") for item in items)
            block = replace(block, text=f"{block.text} {listed}.")
        yield block


def _prose(blocks: list[Block], about: Iterable[str] = (), fewest_words: int = PROSE_WORDS) -> str:
    """Return the first sentences of some blocks, without those on other files than the ones that they are `about`."""
    found: list[str] = []
    own = set(about)
    for block in _with_items(blocks):
        if sum(map(len, found)) >= ENOUGH_CHARACTERS or (found and block.files() and own.isdisjoint(block.files())):
            break
        is_prose = block.kind == "paragraph" or (block.kind == "item" and bool(own))
        unlinked = count_words(block.text) - sum(map(count_words, block.links))
        is_label = (
            not own
            and re.match(r"\w+( \w+)?:\s", block.text)
            and words.has_word(block.text.partition(":")[0], words.ASIDE)
        )
        if is_prose and not block.is_quoted and unlinked >= fewest_words and not is_label:
            kept = [s for s in sentences(one_line(block.text)) if not _announces(s)]
            kept = [s for s in kept if not (files := block.files(s)) or not own.isdisjoint(files)]
            found += kept if not NO_PROSE.search(block.text) or count_words(block.text) > 40 else ()
    return _joined(found)


def _joined(found: Iterable[str]) -> str:
    return shorten((sentence for sentence in found if not _announces(sentence)), DESCRIPTION_CHARACTERS).rstrip(":")


def _announces(sentence: str) -> bool:
    """Return whether a sentence only leads to a list."""
    is_lead = words.has_word(sentence, words.FOLLOWING)
    of_columns = words.has_word(sentence, words.COLUMN)
    return (is_lead and of_columns) or (sentence.endswith(":") and (is_lead or of_columns or count_words(sentence) < 8))


def _is_aside(section: Section) -> bool:
    heading = section.heading.text
    return words.has_word(heading, words.ASIDE) and not _is_subject(heading)


def _licence(sections: list[Section]) -> str:
    found = (s for s in sections if words.has_word(s.heading.text, words.LICENCE) and count_words(s.heading.text) < 3)
    return next((shorten(sentences(one_line(s.blocks[0].text))[:1], 250) for s in found if s.blocks), "")
