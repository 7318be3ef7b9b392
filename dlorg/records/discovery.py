"""What search and relation discovery answer, and what a run keeps of their index."""

from dlorg.records.base import Record


class IndexPart(Record):
    segment: str  # the name of a cache entry, as is `vectors`
    vectors: str = ""  # the segment's vectors under the index's whitening
    tables: int
    deleted: tuple[int, ...] = ()  # the numbers in the segment of those that were replaced or removed

    @property
    def live(self) -> int:
        return self.tables - len(self.deleted)


class IndexManifest(Record):
    recipe: str  # the version of the format and the embedder's name
    parts: tuple[IndexPart, ...] = ()
    whitening: str = ""  # the name of a cache entry
    learnt_from: int = 0  # how many datasets there were when the whitening was learnt
    changes: int = 0  # how many have been added, replaced or removed since

    @property
    def entries(self) -> list[str]:
        """The names of the cache entries that the index needs."""
        names = (self.whitening, *(name for part in self.parts for name in (part.segment, part.vectors)))
        return list(filter(None, names))


class Hit(Record):
    id: str
    path: str
    score: float
    reasons: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # those that matched
    copies: tuple[str, ...] = ()  # the paths of the other members of its family
    members: tuple[str, ...] = ()  # where it is a collection: the paths of its tables
    singled_out: bool = False  # it is a member of a collection, and matches what the other members lack
    is_literal: bool = False  # the whole query is one of its cells or names


class Joinable(Record):
    column: str
    id: str  # of the other dataset
    path: str
    other_column: str
    on: tuple[tuple[str, str], ...]  # all pairs of this table's columns and the other's; the first is the pair above
    declared: bool = False  # the lake states it as a foreign key
    score: float
    match_rate: float
    fan_out: float
    sql: str  # tables are named by their quoted paths
    is_sampled: bool = False  # one of the tables is large, so the two figures are those of its sample
    other_is_sampled: bool = False  # the other table is, so more rows find a match, and each may find more

    @property
    def condition(self) -> str:
        """The pairs of columns, for people to read."""
        return " and ".join(f"{column} = {other}" for column, other in self.on)


class Unionable(Record):
    id: str
    path: str
    score: float
    alignment: tuple[tuple[str, str], ...]
    sql: str


class Related(Record):
    joinable: tuple[Joinable, ...] = ()
    unionable: tuple[Unionable, ...] = ()


class JoinPlan(Record):
    tables: tuple[str, ...]  # the paths of those asked for and of those between them, in the order of the SQL
    sql: str
    multiplies_rows: bool  # no table has each of its rows at most once in the result
