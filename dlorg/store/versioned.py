"""Mappings and inverted indexes whose contents are those of one run, and are loaded only when asked for."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, MutableMapping
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from dlorg.parallel import batched
from dlorg.store.database import NEVER, Database

T = TypeVar("T")
Key = str | int

CHUNK = 500  # records that are loaded or written at a time
VISIBLE = "born <= ?2 AND died > ?2"
AMONG = "key IN (SELECT value FROM json_each(?3))"

adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter[Any])


class Records(Mapping[str, T]):
    """The records of one kind, in order of their keys. Nothing is kept in memory.

    A value is anything that pydantic can write as JSON. `str` and `bytes` are stored as they are.
    """

    SELECTED = "value"  # the SQL for what is decoded of a record that is asked for by its key
    _context: object = None  # for pydantic's validators and serializers

    def __init__(self, database: Database, number: int, kind: str, type_: type[T]) -> None:
        self._database, self._number, self._kind, self._type = database, number, kind, type_

    def __getitem__(self, key: str) -> T:
        for (value,) in self._select(self.SELECTED, "key = ?3", key):
            return self._decode(value)
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        return bool(self._select("1", "key = ?3", key))

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._select("key", "true ORDER BY key"))

    def __len__(self) -> int:
        return self._select("count(*)", "true")[0][0]

    def __bool__(self) -> bool:
        return bool(self._select("1", "true LIMIT 1"))

    def items(self) -> Iterator[tuple[str, T]]:  # type: ignore[override]
        """Stream every record. The mapping may be written to meanwhile."""
        rows = self._select("key, value", f"true ORDER BY key LIMIT {CHUNK}")
        while rows:
            yield from ((key, self._decode(value)) for key, value in rows)
            rows = self._select("key, value", f"key > ?3 ORDER BY key LIMIT {CHUNK}", rows[-1][0])

    def values(self) -> Iterator[T]:  # type: ignore[override]
        return (value for _, value in self.items())

    def load(self) -> dict[str, T]:
        """Return all of them at once, which is the quickest way for small records."""
        rows = self._select("key, value", "true")
        return dict(rows) if self._type is str else {key: self._decode(value) for key, value in rows}

    def many(self, keys: Iterable[str]) -> dict[str, T]:
        """Return the records of those keys that have one, in the order given."""
        return dict(self.stream(keys))

    def stream(self, keys: Iterable[str]) -> Iterator[tuple[str, T]]:
        """Yield what `many` returns, holding a few hundred records at a time."""
        for batch in batched(keys, CHUNK):
            found = self._stored(batch)
            yield from ((key, self._decode(found[key])) for key in batch if key in found)

    def containing(self, text: str) -> Iterator[T]:
        """Yield the records whose stored form has a text, without decoding the others."""
        return (self._decode(value) for (value,) in self._select(self.SELECTED, "instr(value, ?3)", text))

    def changed_since(self, number: int) -> set[str]:
        """Return the keys that were written or deleted between the run of that number and this one."""
        rows = self._database.query(
            f"""SELECT key FROM records INDEXED BY records_by_birth WHERE born > ?2 AND born <= ?3 AND kind = ?1
                UNION SELECT key FROM records INDEXED BY records_by_death
                WHERE died > ?2 AND died <= ?3 AND died < {NEVER} AND kind = ?1""",
            [self._kind, *sorted((number, self._number))],
        )
        return {key for (key,) in rows}

    def _stored(self, keys: list[str]) -> dict[str, Any]:
        return dict(self._select(f"key, {self.SELECTED}", AMONG, json.dumps(keys)))

    def _select(self, what: str, condition: str, *values: object) -> list[Any]:
        sql = f"SELECT {what} FROM records INDEXED BY records_by_key WHERE kind = ?1 AND {VISIBLE} AND {condition}"
        return self._database.query(sql, [self._kind, self._number, *values])

    def _decode(self, value: Any) -> T:
        try:
            if self._type in (str, bytes):
                return value
            return adapter(self._type).validate_json(value, context=self._context)
        except ValidationError:
            raise self._database.damaged() from None


class DraftRecords(Records[T], MutableMapping[str, T]):
    """The records of a run that is being made. Writing the value that a key has already costs no row."""

    def __setitem__(self, key: str, value: T) -> None:
        self.write({key: value})

    def __delitem__(self, key: str) -> None:
        if not self.delete([key]):
            raise KeyError(key)

    def update(self, other: Any = (), /, **named: T) -> None:
        self.write(dict(other, **named))

    def clear(self) -> None:
        self.delete(list(self))

    def write(self, records: Mapping[str, T]) -> list[str]:
        """Store records, and return the keys whose value is new."""
        written: list[str] = []
        with self._database.transaction() as db:
            for batch in batched(records, CHUNK):
                stored = self._stored(batch)
                new = {key: value for key in batch if (value := self._encode(records[key])) != stored.get(key)}
                self._retire([key for key in new if key in stored])
                rows = [(self._kind, key, self._number, value) for key, value in new.items()]
                db.executemany("INSERT INTO records (kind, key, born, value) VALUES (?, ?, ?, ?)", rows)
                written += new
        return written

    def delete(self, keys: Iterable[str]) -> list[str]:
        """Delete records, and return the keys that had one."""
        present = [key for batch in batched(keys, CHUNK) for key in self._present(batch)]
        self._retire(present)
        return present

    def assign(self, records: Mapping[str, T]) -> list[str]:
        """Keep exactly these records, and return the keys that were written or deleted for it."""
        return self.write(records) + self.delete([key for key in self if key not in records])

    def _present(self, keys: list[str]) -> list[str]:
        found = {key for (key,) in self._select("key", AMONG, json.dumps(keys))}
        return [key for key in keys if key in found]

    def _retire(self, keys: list[str]) -> None:
        if not keys:
            return
        rows = [(self._kind, key, self._number) for key in keys]
        live = f"kind = ?1 AND key = ?2 AND died = {NEVER}"
        with self._database.transaction() as db:
            db.executemany(f"DELETE FROM records INDEXED BY records_by_key WHERE {live} AND born = ?3", rows)
            db.executemany(f"UPDATE records SET died = ?3 WHERE {live}", rows)

    def _encode(self, value: T) -> Any:
        if self._type in (str, bytes):
            return value
        return adapter(self._type).dump_json(value, context=self._context).decode()


class Lookup:
    """An inverted index from keys, which are texts or integers below 2**63, to ids."""

    def __init__(self, database: Database, number: int, name: str) -> None:
        self._database, self._number, self._name = database, number, name
        self._keys: Records[list[Key]] = Records(database, number, f"keys of {name}", list[Key])

    def find(self, keys: Iterable[Key], limit: int | None = None) -> dict[Any, list[str]]:
        """Return the ids, in order and at most `limit` for each, of those keys that have any."""
        holders = f"SELECT id FROM links WHERE name = ?1 AND {VISIBLE} AND key = asked.value LIMIT ?4"
        sql = f"""SELECT value, (SELECT json_group_array(id) FROM ({holders})) AS ids
                  FROM json_each(?3) AS asked WHERE EXISTS ({holders})"""
        values = [self._name, self._number, json.dumps(list(keys)), -1 if limit is None else limit]
        return {key: json.loads(ids) for key, ids in self._database.query(sql, values)}

    def ids(self, key: Key, limit: int = -1) -> list[str]:
        return self.find([key], limit).get(key, [])

    def keys_of(self, id_: str) -> list[Any]:
        return self._keys.get(id_, [])

    def shared_keys(self, prefix: str) -> list[str]:
        """Return the keys that begin with a text and have several ids."""
        sql = f"""SELECT key FROM links WHERE name = ?1 AND {VISIBLE} AND key >= ?3 AND key < ?3 || char(1114111)
                  GROUP BY key HAVING count(*) > 1"""
        return [key for (key,) in self._database.query(sql, [self._name, self._number, prefix])]

    def keys_from(self, first: Key, limit: int = -1) -> list[Any]:
        """Return keys in order, beginning at `first`."""
        sql = f"SELECT DISTINCT key FROM links WHERE name = ?1 AND {VISIBLE} AND key >= ?3 ORDER BY key LIMIT ?4"
        return [key for (key,) in self._database.query(sql, [self._name, self._number, first, limit])]


class DraftLookup(Lookup):
    """The inverted index of a run that is being made."""

    _keys: DraftRecords[list[Key]]

    def __init__(self, database: Database, number: int, name: str) -> None:
        super().__init__(database, number, name)
        self._keys = DraftRecords(database, number, f"keys of {name}", list[Key])

    def put(self, id_: str, keys: Iterable[Key]) -> None:
        """Give an id these keys in place of those that it had."""
        self.put_many({id_: list(keys)})

    def remove(self, id_: str) -> None:
        self.put_many({id_: ()})

    def put_many(self, keys: Mapping[str, Collection[Key]]) -> None:
        before = self._keys.many(keys)
        added, dropped = [], []
        for id_, given in keys.items():
            old, new = set(before.get(id_, ())), set(given)
            added += [(self._name, key, id_, self._number) for key in new - old]
            dropped += [(self._name, key, id_, self._number) for key in old - new]
        if not added and not dropped:
            return
        live = f"name = ?1 AND key = ?2 AND id = ?3 AND died = {NEVER}"
        with self._database.transaction() as db:
            db.executemany(f"DELETE FROM links WHERE {live} AND born = ?4", dropped)
            db.executemany(f"UPDATE links SET died = ?4 WHERE {live}", dropped)
            db.executemany("INSERT INTO links (name, key, id, born) VALUES (?, ?, ?, ?)", added)
            self._keys.write({id_: list(dict.fromkeys(given)) for id_, given in keys.items() if given})
            self._keys.delete([id_ for id_ in before if not keys[id_]])
