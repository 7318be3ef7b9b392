"""Keep documentation from telling a reader of datasets that are hidden from them.

A run leaves out what some reader of a table may not see. A view does the same for restrictions that came since.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from dlorg.documentation import vocabulary as words
from dlorg.documentation.names import file_stem, folders_above, name_key, name_words, relative_to
from dlorg.documentation.placing import Address
from dlorg.documentation.prose import sentences
from dlorg.records.datasets import Notes
from dlorg.records.documentation import Declared, Origin

IDENTIFIER = re.compile(r"[^\W_]+(?:[_.-]+[^\W_]+)+")
LONGEST_NAME = 8  # words
WRITTEN_IN_THE_LAKE = ("documentation", "file")


class Hidden:
    """Some datasets, by id and path, and the names by which a text could tell of them."""

    def __init__(self, paths: Mapping[str, str]) -> None:
        self.ids, self._paths = paths.keys(), paths

    def notes(self, notes: Notes, address: Address) -> Notes:
        """Return a table's notes without the texts of hidden files, and without the sentences that name one."""
        if not self.ids or not notes.origins:
            return notes
        own = {*identifiers_of(address), *address.names, *map(name_key, address.source.split("/"))}

        def screen(text: str, origin: Origin) -> str:
            if origin.kind not in WRITTEN_IN_THE_LAKE:
                return text
            if not self.ids.isdisjoint(origin.files):
                return ""
            scope, found = _shared_folder(origin, address.source), sentences(text)
            kept = [sentence for sentence in found if self._named_in(sentence, scope) <= own]
            return text if len(kept) == len(found) else " ".join(kept)

        return notes.rewritten(screen)

    def declared(self, declared: Declared) -> Declared:
        if not self.ids.isdisjoint(declared.files):
            return Declared()
        return declared.replace(references=tuple(r for r in declared.references if r.id not in self.ids))

    def is_named_in(self, name: str, folder: str) -> bool:
        return name_key(name) in self._names_under.get(folder, ())

    def _named_in(self, text: str, scope: str) -> set[str]:
        """Return the hidden names in a text: those of files anywhere, and plain words for what lies in `scope`."""
        named = self._identifiers.intersection(identifiers_in(text))
        if names := self._names_under.get(scope):
            found = name_words(text)
            runs = ("".join(found[at : at + n]) for at in range(len(found)) for n in range(1, LONGEST_NAME + 1))
            named |= names.intersection(runs)
        return named

    @cached_property
    def _identifiers(self) -> set[str]:
        return {name for path in self._paths.values() for name in identifiers_of(Address.of(path))}

    @cached_property
    def _names_under(self) -> dict[str, set[str]]:
        """For each folder, the names of the hidden files and sheets below it, and of the folders that hold them."""
        found: dict[str, set[str]] = defaultdict(set)
        for path in self._paths.values():
            address = Address.of(path)
            for folder in folders_above(address.source):
                between = map(name_key, relative_to(folder, address.source).split("/")[:-1])
                found[folder].update(name for name in (*address.names, *between) if _is_telling(name))
        return found


def exposure_keys(notes: Notes, source: str) -> Iterator[str]:
    """Yield the keys by which `Screen.exposed` finds a table with these notes."""
    for text, origin in notes.texts():
        yield f"scope {_shared_folder(origin, source)}"
        yield from (f"cites {file}" for file in origin.files)
        yield from (f"identifier {name}" for name in identifiers_in(text))


def identifiers_in(text: str) -> set[str]:
    """Return the keys of what is written like the name of a file or a table: `pay.csv`, `staff_pay`."""
    return set(map(name_key, IDENTIFIER.findall(text)))


def identifiers_of(address: Address) -> set[str]:
    """Return the keys of those of a table's names that no plain word could be."""
    names = (address.source.rpartition("/")[2], file_stem(address.source), address.part)
    return {name_key(name) for name in names if len(name_words(name)) > 1}


def _is_telling(name: str) -> bool:
    return len(name) > 1 and not name.isdigit() and name not in words.DATA | words.TABLE | words.README


def _shared_folder(origin: Origin, source: str) -> str:
    """Return the innermost folder that holds a table and the file that describes it, or else its source."""
    others = folders_above(origin.path or source)
    folders = folders_above(source)
    return next((folder for folder in folders if folder in others), folders[-1])
