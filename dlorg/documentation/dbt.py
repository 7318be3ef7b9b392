"""Read a dbt project: its property files, `docs` blocks, models and manifest. No template is ever run."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dlorg.documentation.passages import Document, Field, Link, Passage, object_of, objects_of, text_of, texts_of
from dlorg.documentation.prose import without_markup

FOLDERS = {"models", "seeds", "snapshots", "analyses", "macros", "target"}
TABLE_KINDS = ("model", "seed", "snapshot", "source")
DOC_CALL = re.compile(r"""\{\{-?\s*doc\(\s*(?:['"]\w+['"]\s*,\s*)?['"](\w+)['"]\s*\)\s*-?\}\}""")
BLOCK_START = re.compile(r"\{%-?\s*docs\s+(\w+)\s*-?%\}")
BLOCK_END = re.compile(r"\{%-?\s*enddocs\s*-?%\}")
REF_CALL = re.compile(r"""\b(?:ref|source)\(\s*(?:['"][^'"]+['"]\s*,\s*)?['"]([^'"]+)['"]""")
COMMENT = re.compile(r"\{#(?:(?!\{#).)*?#\}", re.S)


def read_dbt(top: dict[str, Any]) -> Document | None:
    if "/manifest/" in text_of(object_of(top.get("metadata")).get("dbt_schema_version")):
        return Document(kind="dbt", passages=tuple(_manifest(top)))
    if "dbt_schema_version" in object_of(top.get("metadata")) or {"name", "profile"} <= top.keys():
        return Document(kind="dbt")  # the project's own file, or the results of a run
    return None


def read_properties(top: dict[str, Any]) -> Document | None:
    """Read a `schema.yml`. Other tools list `models` too, so a version or columns must bear it out."""
    tables = [
        (table, dict[str, Any]()) for key in ("models", "seeds", "snapshots") for table in objects_of(top.get(key))
    ]
    tables += [
        (table, source) for source in objects_of(top.get("sources")) for table in objects_of(source.get("tables"))
    ]
    if not tables or (top.get("version") != 2 and not any("columns" in table for table, _ in tables)):
        return None
    return Document(kind="dbt", passages=tuple(_table(table, source) for table, source in tables if "name" in table))


def read_blocks(text: str) -> Document | None:
    pieces = BLOCK_START.split(text)
    blocks = {name: BLOCK_END.split(body)[0] for name, body in zip(pieces[1::2], pieces[2::2], strict=True)}
    return Document(kind="dbt", blocks={n: without_markup(t.strip()) for n, t in blocks.items()}) if blocks else None


def read_model(sql: str) -> Document | None:
    """Read what a model selects from. Its passage has no name, since that is the file's."""
    upstream = tuple(dict.fromkeys(REF_CALL.findall(COMMENT.sub("", sql)))) if "{{" in sql else ()
    return Document(kind="dbt", passages=(Passage(upstream=upstream),)) if upstream else None


def _table(table: dict[str, Any], source: dict[str, Any], more_tests: list[tuple[str, Any]] | None = None) -> Passage:
    given = table.get("columns")
    columns = [*objects_of(list(given.values()) if isinstance(given, dict) else given)]
    config = object_of(table.get("config"))
    tests = [(text_of(column.get("name")), test) for column in columns for test in _tests(column)]
    tests += [("", test) for test in _tests(table)] + (more_tests or [])
    required, unique, primary_key, links = _constraints(tests)
    return Passage(
        names=tuple(dict.fromkeys(texts_of([table.get(key) for key in ("name", "alias", "identifier")]))),
        description=without_markup(text_of(table.get("description"))),
        tags=texts_of(table.get("tags") or config.get("tags")),
        owner=text_of(_meta(table).get("owner") or _meta(source).get("owner")),
        fields=tuple(
            Field(
                name=text_of(column.get("name")),
                description=without_markup(text_of(column.get("description"))),
                unit=text_of(_meta(column).get("unit")),
                required=text_of(column.get("name")) in required,
            )
            for column in columns
        ),
        primary_key=primary_key or next((key for key in unique if required.issuperset(key)), ()),
        unique=tuple(unique),
        links=tuple(links),
    )


def _meta(said: dict[str, Any]) -> dict[str, Any]:
    return object_of(said.get("meta")) or object_of(object_of(said.get("config")).get("meta"))


def _tests(said: dict[str, Any]) -> list[Any]:
    """Return the tests of a column or a table, and its constraints in the form of tests."""
    tests = said.get("data_tests") or said.get("tests")
    constraints = [{text_of(one.get("type")): one} for one in objects_of(said.get("constraints"))]
    return [*(tests if isinstance(tests, list) else ()), *constraints]


def _constraints(tests: list[tuple[str, Any]]) -> tuple[set[str], list[tuple[str, ...]], tuple[str, ...], list[Link]]:
    required, unique, links = set[str](), [], []
    primary_key: tuple[str, ...] = ()
    for column, test in tests:
        name, given = next(iter(test.items()), ("", None)) if isinstance(test, dict) else (test, None)
        options = (
            object_of(given) | object_of(object_of(given).get("arguments")) | object_of(object_of(given).get("config"))
        )
        several = options.get("combination_of_columns") or options.get("columns") or options.get("column_name")
        columns = (column,) if column else texts_of(several)
        if not columns or options.get("where") or options.get("enabled") is False:  # it holds for some rows only
            continue
        match text_of(name).rpartition(".")[2]:
            case "not_null":
                required.update(columns)
            case "unique" | "unique_combination_of_columns":
                unique.append(columns)
            case "primary_key":
                primary_key = columns
            case "relationships" | "foreign_key" if target := REF_CALL.search(text_of(options.get("to"))):
                others = texts_of(options.get("field") or options.get("to_columns"))
                links.append(Link(columns=columns, target=target[1], other_columns=others))
    return required, unique, primary_key, links


def _manifest(top: dict[str, Any]) -> Iterator[Passage]:
    nodes = {key: object_of(node) for part in ("nodes", "sources") for key, node in object_of(top.get(part)).items()}
    tests: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for node in nodes.values():
        if test := object_of(node.get("test_metadata")):
            options = object_of(test.get("kwargs")) | {"config": node.get("config")}
            tested = text_of(node.get("attached_node")) or "".join(_parents(node)[-1:])
            tests[tested].append((text_of(node.get("column_name")), {text_of(test.get("name")): options}))
    for key, node in nodes.items():
        if node.get("resource_type") in TABLE_KINDS:
            upstream = (text_of(nodes[parent].get("name")) for parent in _parents(node) if parent in nodes)
            yield _table(node, {}, tests[key]).replace(upstream=tuple(dict.fromkeys(upstream)))


def _parents(node: dict[str, Any]) -> tuple[str, ...]:
    return texts_of(object_of(node.get("depends_on")).get("nodes"))
