"""Read Frictionless data packages, data resources and table schemas."""

import re
from typing import Any

from dlorg.documentation.names import is_file
from dlorg.documentation.passages import Document, Field, Link, Passage, object_of, objects_of, text_of, texts_of
from dlorg.documentation.prose import without_markup

SCHEMA_LISTS = {"fields", "foreignKeys", "uniqueKeys", "missingValues", "licenses", "sources", "contributors"}
SCHEMA_LISTS |= {"resources"}  # in a published schema, these are example files
FIELD_PROPERTIES = {"name", "title", "type", "format", "description", "constraints", "example", "unit", "mode"}
ABOUT_ITSELF = re.compile(r"data ?package[ -](standard|spec|format)|datapackage\.(org|json)", re.I)


def read_frictionless(top: dict[str, Any]) -> Document | None:
    """Return None for anything else, and for a descriptor that holds rows itself."""
    if _is_schema(top):
        return Document(kind="schema", passages=(_about(top, _schema(top)),))
    resources = list(objects_of(top.get("resources", top if "schema" in top else None)))
    located = [r for r in resources if "schema" in r or any(map(is_file, _paths(r)))]
    if not located or 2 * len(located) < len(resources) or any(r.get("data") or not _paths(r) for r in located):
        return None
    general = _about(top, Passage()) if "resources" in top else Passage()
    return Document(
        kind="package",
        passages=tuple(map(_resource, located)),
        general=general.replace(description="") if ABOUT_ITSELF.search(general.description) else general,
        resources={text_of(resource.get("name")): _paths(resource)[0] for resource in located},
    )


def _is_schema(top: dict[str, Any]) -> bool:
    """Many an API answers with `fields` beside its rows, and a table of farm fields has that name too."""
    fields = list(objects_of(top.get("fields")))
    lists = (value for key, value in top.items() if key not in SCHEMA_LISTS and isinstance(value, list | dict))
    has_rows = any(isinstance(one, dict | list) for value in lists if isinstance(value, list) for one in value)
    known = [key in FIELD_PROPERTIES for field in fields for key in field]
    is_typed = any(field.get("type") in ("string", "integer", "number", "date", "STRING") for field in fields)
    return is_typed and all("name" in field for field in fields) and not has_rows and 2 * sum(known) > len(known)


def _paths(resource: dict[str, Any]) -> tuple[str, ...]:
    return texts_of(resource.get("path") or resource.get("url"))


def _resource(resource: dict[str, Any]) -> Passage:
    schema, dialect = resource.get("schema"), object_of(resource.get("dialect"))
    passage = _about(object_of(schema), _schema(object_of(schema)))
    return _about(resource, passage).replace(
        names=_paths(resource),
        sheet=text_of(dialect.get("sheetName") or dialect.get("table") or object_of(dialect.get("excel")).get("sheet")),
        schema_path=schema if isinstance(schema, str) else "",
    )


def _about(said: dict[str, Any], passage: Passage) -> Passage:
    """Add the properties that packages, resources and schemas share."""
    people = [*objects_of(said.get("contributors"))]

    def in_role(*roles: str) -> str:
        return text_of([p for p in people if set(roles) & {*texts_of(p.get("role")), *texts_of(p.get("roles"))}])

    found = {
        "title": text_of(said.get("title")),
        "description": without_markup(text_of(said.get("description"))),
        "tags": texts_of(said.get("keywords")),
        "licence": ", ".join(texts_of(said.get("licenses") or said.get("license"))),
        "publisher": text_of(said.get("publisher") or said.get("publishers")) or in_role("publisher"),
        "owner": text_of(said.get("maintainers") or said.get("owner")) or in_role("maintainer", "contact", "owner"),
    }
    return passage.replace(**{name: value for name, value in found.items() if value})


def _schema(schema: dict[str, Any]) -> Passage:
    fields = [(text_of(f.get("name")), f, object_of(f.get("constraints"))) for f in objects_of(schema.get("fields"))]
    keys = schema.get("uniqueKeys")
    return Passage(
        fields=tuple(
            Field(
                name=name,
                description=without_markup(text_of(field.get("description")) or _title(field, name)),
                unit=text_of(field.get("unit") or field.get("units")),
                required=constraints.get("required") is True,
            )
            for name, field, constraints in fields
        ),
        primary_key=texts_of(schema.get("primaryKey")),
        unique=(
            *((name,) for name, _, constraints in fields if constraints.get("unique") is True),
            *map(texts_of, keys if isinstance(keys, list) else ()),
        ),
        links=tuple(map(_link, objects_of(schema.get("foreignKeys")))),
    )


def _title(field: dict[str, Any], name: str) -> str:
    return title if (title := text_of(field.get("title"))) != name else ""


def _link(key: dict[str, Any]) -> Link:
    reference = object_of(key.get("reference"))
    target = text_of(reference.get("resource"))
    return Link(
        columns=texts_of(key.get("fields")),
        target="" if target == "self" else target,
        other_columns=texts_of(reference.get("fields")),
    )
