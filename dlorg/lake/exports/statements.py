"""RDF statements on their way into a file.

rdflib's graph indexes each statement three ways, and its Turtle writer looks for a prefix of each address twice. That
is most of the work of an export, so statements are only grouped by subject, and Turtle is written from the groups.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from rdflib import RDF, Graph, URIRef
from rdflib.term import Node


class Statements:
    def __init__(self, prefixes: Mapping[str, str]) -> None:
        self._prefixes = prefixes
        self._about: defaultdict[Node, dict[tuple[URIRef, Node], None]] = defaultdict(dict)  # sets that keep order

    def add(self, subject: Node, predicate: URIRef, value: Node) -> None:
        self._about[subject][predicate, value] = None

    def describes(self, subject: Node) -> bool:
        return subject in self._about

    def write(self, file: Path, syntax: str) -> None:
        """`syntax` is rdflib's name for it."""
        if syntax == "turtle":
            with file.open("w", encoding="utf-8", newline="") as out:
                out.writelines(self._turtle())
            return
        graph = Graph()
        for subject, facts in self._about.items():
            for predicate, value in facts:
                graph.add((subject, predicate, value))
        graph.serialize(file, syntax, encoding="utf-8", auto_compact=True)

    def _turtle(self) -> Iterator[str]:
        short, is_a = cache(self._short), RDF.type
        yield from (f"@prefix {prefix}: <{address}> .\n" for prefix, address in self._prefixes.items())
        for subject, facts in self._about.items():
            said = (f"a {short(value)}" if verb == is_a else f"{short(verb)} {value.n3()}" for verb, value in facts)
            yield f"\n{subject.n3()} " + " ;\n    ".join(said) + " .\n"

    def _short(self, term: URIRef) -> str:
        """Write a term of a vocabulary with its prefix."""
        for prefix, address in self._prefixes.items():
            if term.startswith(address):
                return f"{prefix}:{term.removeprefix(address)}"
        return term.n3()
