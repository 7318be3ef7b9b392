"""The tables of an Iceberg catalog as a source, each under `NAMESPACE/TABLE`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pyiceberg.catalog import Catalog, load_catalog
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import ForbiddenError, NoSuchTableError, ValidationError
from pyiceberg.io import FileIO, InputFile, OutputFile
from pyiceberg.table import Table

from dlorg.errors import DlorgError, TransientError
from dlorg.ingest.file_rows import FileRows
from dlorg.ingest.typed_tables import LoadRequest, Locator, TableScan, TypedTable
from dlorg.records.base import digest
from dlorg.settings.sources import SourceSettings
from dlorg.sources.base import Item
from dlorg.sources.iceberg import BAD_METADATA, load_iceberg
from dlorg.sources.storage import RemoteFile, network_faults

# PyIceberg would otherwise create a SQL catalog's own tables.
READ_ONLY = {"init_catalog_tables": "false"}
OUT_OF_REACH = "out of reach"  # the version of a table whose metadata cannot be had for now


class IcebergCatalog:
    """PyIceberg adds the secrets to the settings' properties, from `PYICEBERG_CATALOG__NAME__*` or its own file."""

    def __init__(self, name: str, settings: SourceSettings) -> None:
        self._name, self._settings, self._properties = name, settings, settings.iceberg or {}
        self.location = digest(name, self._properties)

    def list(self) -> list[Item]:
        try:
            catalog = _open_catalog(self._name, self._properties)
            names = (
                name for name in _table_names(catalog, ()) if self._settings.chooses(".".join(name[:-1]), name[-1])
            )
            if not (items := [item for name in names if (item := _item(catalog, name))]):
                raise DlorgError("it shows no tables; check the credentials' rights, and schemas, tables and exclude")
            if all(item.version == OUT_OF_REACH for item in items):
                raise TransientError(f"each of its tables {items[0].problem}")
            return items
        except DlorgError:
            raise
        except Exception as error:  # each catalog has errors of its own, which may quote its credentials
            raise TransientError(f"its Iceberg catalog cannot be listed ({type(error).__name__})") from None

    def version(self, item: Item) -> str:
        """A commit is whole or absent, so a table need not settle."""
        return item.version

    def scan(self, item: Item, scratch: Path) -> TableScan:
        name = [part.replace("%2F", "/").replace("%25", "%") for part in item.path.split("/")]
        return TableScan("iceberg", partial(_load, self._name, self._properties, name))

    def documentation(self, item: Item) -> None:
        return None


def _open_catalog(name: str, properties: dict[str, str]) -> Catalog:
    file = properties.get("uri", "").partition("sqlite:///")[2]
    if file and "?" not in file and not Path(file).is_file():
        raise DlorgError(f"there is no catalog at {file}")  # SQLite would create an empty one
    catalog = load_catalog(name, **{key: text for key, text in properties.items() if key != "name"} | READ_ONLY)
    if isinstance(catalog, SqlCatalog):
        catalog.name = properties.get("name") or _stored_name(catalog)
    return catalog


def _stored_name(catalog: SqlCatalog) -> str:
    """Return the name under which the database has its tables. Writers choose it, and it need not be the source's."""
    with catalog.engine.connect() as connection:
        names = sorted(connection.exec_driver_sql("select distinct catalog_name from iceberg_tables").scalars())
    if not names or catalog.name in names:
        return catalog.name
    if len(names) > 1:
        raise DlorgError(f"its database holds the catalogs {', '.join(names)}; choose one with `name` in `iceberg`")
    return names[0]


def _table_names(catalog: Catalog, parent: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield the tables of all namespaces below one. A catalog without nesting may answer with the parent itself."""
    for namespace in sorted(set(catalog.list_namespaces(parent))):
        if len(namespace) > len(parent):
            yield from sorted(catalog.list_tables(namespace))
            yield from _table_names(catalog, namespace)


def _item(catalog: Catalog, name: tuple[str, ...]) -> Item | None:
    path = "/".join(part.replace("%", "%25").replace("/", "%2F") for part in name)
    try:
        table = catalog.load_table(name)
    except NoSuchTableError:  # dropped since the listing
        return None
    except ForbiddenError:
        problem = "may not be read with this source's credentials; grant that, or exclude the table"
    except (FileNotFoundError, ValidationError):
        problem = BAD_METADATA
    except Exception as error:  # each storage has errors of its own, which may quote its credentials
        catalog.list_namespaces(())  # if this fails too, the fault is the catalog's
        cause = "permission was denied" if isinstance(error, PermissionError) else type(error).__name__
        return Item(path, OUT_OF_REACH, problem=f"could not be fetched ({cause}); check its storage, and run again")
    else:
        snapshot = table.current_snapshot()
        size = snapshot and snapshot.summary and snapshot.summary.additional_properties.get("total-files-size")
        version = digest(table.metadata_location, table.metadata.last_updated_ms)
        return Item(path, version, int(size or 0), table.metadata.last_updated_ms / 1000)
    return Item(path, digest(problem), problem=problem)


def _load_table(source: str, properties: dict[str, str], name: list[str]) -> Table:
    with network_faults():
        return _open_catalog(source, properties).load_table(tuple(name))


def _load(source: str, properties: dict[str, str], name: list[str], request: LoadRequest) -> TypedTable:
    table = _load_table(source, properties, name)
    arguments = {"source": source, "properties": properties, "name": name}
    locator = Locator(opener=f"{__name__}:open_rows", arguments=arguments, takes_folder=True)
    storage = CatalogStorage(table)
    return load_iceberg(table.metadata, storage, storage, str, locator, request)


def open_rows(source: str, properties: dict[str, str], name: list[str], folder: Path) -> FileRows:
    """The catalog is asked only for the way to the files, since it may hand out the credentials for them."""
    return FileRows(CatalogStorage(_load_table(source, properties, name)), folder)


class CatalogStorage(FileIO):
    """A `Storage` for the files that a catalog's table names, and a `FileIO` that cannot write."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self._io = table.io
        self.is_local = _is_local(table.location())

    def new_input(self, location: str) -> InputFile:
        if _is_local(location) and not self.is_local:
            raise DlorgError("lies in an object store, but names files on this machine; repair its metadata")
        return self._io.new_input(location)

    def new_output(self, location: str) -> OutputFile:
        raise PermissionError("dlorg never writes to a source")

    def delete(self, location: object) -> None:
        raise PermissionError("dlorg never writes to a source")

    def open(self, path: str) -> Any:
        file = self.new_input(path)
        with network_faults():
            return file.open() if self.is_local else RemoteFile(file.open())

    def stamp(self, path: str) -> str:
        file = self.new_input(path)
        with network_faults():
            return str(len(file))


def _is_local(location: str) -> bool:
    return location.startswith("file:") or "://" not in location
