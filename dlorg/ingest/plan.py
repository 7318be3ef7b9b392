"""Decide the names and types of a table's columns, and say what was decided."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from dlorg.ingest.causes import AMBIGUOUS, NO_FIT, Cause, with_cause
from dlorg.ingest.cells import MAX_CAPTION_CHARACTERS, Cells, Label, clean, name_columns, whole_characters
from dlorg.ingest.infer import ColumnEvidence, Conversion, declared_conversion
from dlorg.ingest.short_years import with_full_years
from dlorg.records.tables import Column, ForeignKey
from dlorg.settings.read import Correction

COLUMNS_NAMED = 8
NOTES_OF_A_KIND = 3  # more columns that stay text for one reason share a note
RIVALS = ({".", ","}, {"day", "month"})


class ConversionPlan:
    """The conversions of a table's columns, as far as the cells seen so far bear them out.

    A file of a series or a partitioned folder passes its siblings' `proofs`, and the columns that must stay `texts`.
    """

    def __init__(
        self,
        cells: Cells,
        correction: Correction,
        *,
        proofs: frozenset[str] = frozenset(),
        texts: frozenset[str] = frozenset(),
    ) -> None:
        if cells.corrected:
            correction = correction.model_copy(update={"decimal": None, "date_format": None, "names": ()})
        self.cells, self.correction, self.sibling_proofs = cells, correction, proofs
        self.given = [*correction.names, *cells.names[len(correction.names) :]][: len(cells.names)]
        self.names = name_columns(self.given)
        self.wanted = [("text" if name.lower() in texts else correction.types.get(name)) for name in self.names]
        self.declared = {at: kind for at, kind in cells.declared.items() if self.wanted[at] in (None, kind)}
        seen = [*zip_longest(*cells.sample), *[()] * len(self.names)]
        self.evidence = [self._weigh(place, seen[place]) for place in range(len(self.names))]
        self.given_up: dict[int, str] = {}  # with a cell that did not fit
        self.later_causes: dict[int, Cause] = {}  # those found past the first rows, once the table is written
        self.conversions = self._choose()

    def _weigh(self, place: int, seen: Sequence[str | None]) -> ColumnEvidence:
        cells = self.cells
        is_typed = place in cells.declared  # then the sample need not hold its cells
        return ColumnEvidence(
            f"(c{place}::varchar)" if is_typed else f"(c{place})",
            self.names[place],
            self.correction,
            () if place in self.declared else seen,
            complete=cells.complete and not is_typed,
            wanted=self.wanted[place],
            strings=place in cells.strings,
            from_sheet=cells.from_sheet,
        )

    @property
    def proofs(self) -> frozenset[str]:
        """The decimal marks, and the orders of day and month, that some column settles."""
        return frozenset(evidence.proof for evidence in self.evidence) - {""}

    @property
    def unsettled(self) -> set[str]:
        """The rival conventions between which some column cannot decide."""
        notes = {conversion.note for conversion in self.conversions}
        return {one for rivals in RIVALS for one in rivals if not notes.isdisjoint(map(AMBIGUOUS.get, rivals))}

    def _choose(self) -> list[Conversion]:
        proofs, usual = self.proofs, self.cells.decimal or ""
        sure, doubting = self._conventions({*proofs, usual}), self._conventions({*proofs})
        doubts = (evidence.doubts_point(proofs, localized=self.cells.localized) for evidence in self.evidence)
        return [self._choose_one(place, doubting if doubt else sure) for place, doubt in enumerate(doubts)]

    def _conventions(self, own: set[str]) -> set[str]:
        """Add what the siblings prove to the conventions that the file itself has."""
        conventions = own | {""}
        for rivals in RIVALS:
            if not conventions & rivals:
                conventions |= self.sibling_proofs & rivals
        return conventions

    def _choose_one(self, place: int, conventions: set[str]) -> Conversion:
        evidence = self.evidence[place]
        if place in self.given_up:
            return evidence.as_text(NO_FIT, self.given_up[place])
        if place in self.declared:
            return declared_conversion(f"c{place}", self.declared[place], evidence.misfits, self.correction.missing)
        return with_full_years(evidence.choose(conventions), evidence, self.evidence)

    def revise(self, misfits: dict[int, list[str]], last: bool) -> None:
        """Choose again, knowing some cells that did not fit. A column that gains nothing from them stays text."""
        before = self.conversions
        for place, values in misfits.items():
            self.evidence[place] = replace(self.evidence[place], misfits=[*self.evidence[place].misfits, *values])
        after = self._choose()
        hopeless = [at for at in misfits if after[at].fits and (last or after[at] == before[at])]
        self.given_up |= {at: clean(misfits[at][0]) for at in hopeless}
        self.conversions = self._choose()

    def unlocated(self) -> dict[int, str]:
        """Return the values that keep their columns text, and are not among the first rows."""
        causes = {place: self.conversions[place].cause for place in self.kept}
        return {at: value for at, value in causes.items() if value and not self.evidence[at].locate(value).row}

    def _why_text(self, place: int, *, naming_it: bool = False) -> str:
        conversion, name = self.conversions[place], self.names[place]
        if not conversion.note:
            return ""
        cause = self.later_causes.get(place) or self.evidence[place].locate(conversion.cause)
        personal = bool(self.correction.personal.get(name))
        return with_cause(conversion.note, cause, personal=personal, column=name if naming_it else "")

    def is_empty(self, place: int) -> bool:
        evidence = self.evidence[place]
        return not (evidence.values or evidence.markers or place in self.cells.declared)

    def is_marked(self, place: int) -> bool:
        """Tell whether a column stays text only because all its cells are marks for a missing value."""
        evidence = self.evidence[place]
        return bool(evidence.markers) and not evidence.values and not self.wanted[place] and place not in self.given_up

    @property
    def kept(self) -> list[int]:
        """All columns but those with neither name nor values, which trailing separators and margins leave."""
        return [place for place, given in enumerate(self.given) if given.strip() or not self.is_empty(place)]

    @property
    def is_small_and_plain(self) -> bool:
        """Whether the sample holds every row, and no value needs more than cleaning and a plain parse."""
        kept = self.kept
        return bool(kept) and self.cells.complete and all(self.conversions[place].plain for place in kept)

    def outputs(self) -> list[tuple[Column, Conversion]]:
        """Return the columns to write. The flags beside a column's numbers follow it."""
        flagged = [place for place in self.kept if self.conversions[place].flag]
        names = name_columns([*self.names, *(f"{self.names[at]} flag" for at in flagged)]) if flagged else []
        flag_names = dict(zip(flagged, names[len(self.names) :], strict=True))
        found = []
        for place in self.kept:
            name, conversion = self.names[place], self.conversions[place]
            label, personal = (
                self.cells.labels.get(self.cells.names[place], Label()),
                self.correction.personal.get(name),
            )
            column = Column(
                name=name,
                type=conversion.type,
                note=self._why_text(place) or (label.note if conversion.type == "text" else ""),
                personal=personal,
                description=shortened(label.description),
                unit=shortened(label.unit or conversion.unit),
                field_id=label.field_id,
            )
            found.append((column, conversion))
            if place in flag_names:
                found.append(
                    (
                        Column(name=flag_names[place], type="text", personal=personal),
                        Conversion("text", conversion.flag),
                    )
                )
        return found

    def renamed(self, found: Sequence[str]) -> tuple[str, ...]:
        """Return the names that some columns of the file have in the table."""
        names = {old.lower(): new for old, new in zip(self.cells.names, self.names, strict=True)}
        return tuple(names[name.lower()] for name in found) if {name.lower() for name in found} <= names.keys() else ()

    def foreign_keys(self) -> Iterator[ForeignKey]:
        for key in self.cells.foreign_keys:
            if columns := self.renamed(key.columns):
                yield key.replace(columns=columns, other_columns=tuple(name_columns(key.other_columns)))

    def notes(self) -> Iterator[str]:
        said, alike = defaultdict(list), defaultdict(list)
        for place in self.kept:
            alike[self.conversions[place].note].append(place)
        for place in self.kept:
            conversion, given, name = self.conversions[place], self.given[place].strip(), self.names[place]
            is_shared = len(alike[conversion.note]) > NOTES_OF_A_KIND
            why = self._why_text(alike[conversion.note][0] if is_shared else place, naming_it=is_shared)
            said[why and f"kept as text: {why}"].append(name)
            said[conversion.remark].append(name)
            if not given and any(self.given):
                said["no name in the header"].append(name)
            if given and name != given and name != name_columns([given])[0]:
                said["numbered, since the name was taken"].append(name)
        for text, names in said.items():
            more = f" and {len(names) - COLUMNS_NAMED} more" if len(names) > COLUMNS_NAMED else ""
            if text:
                yield f"{', '.join(names[:COLUMNS_NAMED])}{more}: {text}"

    def unknown_columns(self) -> Iterator[str]:
        """Yield a note if a correction names columns that the table lacks."""
        if unknown := {*self.correction.types, *self.correction.personal} - set(self.names):
            yield f"a correction names columns that the table lacks: {', '.join(sorted(unknown))}"


def shortened(text: str) -> str:
    return whole_characters(text.strip()[:MAX_CAPTION_CHARACTERS])
