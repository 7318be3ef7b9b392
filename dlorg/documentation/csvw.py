"""Read the metadata of CSV on the Web."""

from typing import Any

from dlorg.documentation.passages import Document, Field, Link, Passage, object_of, objects_of, text_of, texts_of
from dlorg.documentation.prose import one_line

PREFIXES = ("dc:", "dct:", "dcterms:", "dcat:", "schema:", "rdfs:", "")


def read_csvw(top: dict[str, Any]) -> Document | None:
    if "w3.org/ns/csvw" not in str(top.get("@context")):
        return None
    is_group = "tables" in top
    if not is_group and "url" not in top:
        return Document(kind="schema", passages=(_about(top, _schema(top)),)) if "columns" in top else None
    tables = list(objects_of(top["tables"] if is_group else top))
    if any("row" in table for table in tables):  # the rows themselves, converted to JSON
        return None
    passages = []
    for table in tables:
        schema = table.get("tableSchema", top.get("tableSchema"))
        passage = _about(table, _schema(object_of(schema)))
        path = schema if isinstance(schema, str) else ""
        passages.append(passage.replace(names=texts_of(table.get("url")), schema_path=path))
    return Document(kind="package", passages=tuple(passages), general=_about(top, Passage()) if is_group else Passage())


def _property(said: dict[str, Any], *names: str) -> Any:
    return next((said[key] for name in names for prefix in PREFIXES if (key := prefix + name) in said), None)


def _about(said: dict[str, Any], passage: Passage) -> Passage:
    return passage.replace(
        title=text_of(_property(said, "title", "label") or said.get("schema:name")),
        description=one_line(text_of(_property(said, "description", "comment"))),
        tags=texts_of(_property(said, "keyword", "keywords")),
        licence=text_of(_property(said, "license")),
        publisher=text_of(_property(said, "publisher")),
        owner=text_of(_property(said, "creator", "contactPoint")),
    )


def _schema(schema: dict[str, Any]) -> Passage:
    """A column's `titles` are what the file's header says, while keys use its `name`."""
    fields, headers = [], {}
    for column in objects_of(schema.get("columns")):
        name, titles = text_of(column.get("name")), texts_of(column.get("titles"))
        headers[name] = titles[0] if titles else name
        field = Field(
            name=headers[name],
            description=one_line(text_of(_property(column, "description", "comment"))),
            unit=text_of(_property(column, "unitText", "unit")),
            required=column.get("required") is True,
        )
        fields += [field.replace(name=spelling) for spelling in dict.fromkeys([*titles, name]) if spelling]

    def named(columns: Any) -> tuple[str, ...]:
        return tuple(headers.get(name, name) for name in texts_of(columns))

    references = [(key, object_of(key.get("reference"))) for key in objects_of(schema.get("foreignKeys"))]
    links = (
        Link(
            columns=named(key.get("columnReference")),
            target=target,
            other_columns=texts_of(reference.get("columnReference")),
        )
        for key, reference in references
        if (target := text_of(reference.get("resource")))
    )
    return Passage(fields=tuple(fields), primary_key=named(schema.get("primaryKey")), links=tuple(links))
