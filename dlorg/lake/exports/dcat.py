"""The catalog in DCAT 3, with all that the European application profile, DCAT-AP, makes mandatory."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from rdflib import BNode, Literal, Namespace, URIRef
from rdflib.namespace import DCTERMS, FOAF, RDF, RDFS, SKOS, XSD
from rdflib.term import Node

from dlorg.errors import DlorgError
from dlorg.lake.exports.access import ExportAccess, Exported
from dlorg.lake.exports.statements import Statements
from dlorg.records.datasets import Dataset

DCAT = Namespace("http://www.w3.org/ns/dcat#")  # rdflib's own lacks the terms of version 3
VOCABULARIES = {"dcat": DCAT, "dcterms": DCTERMS, "foaf": FOAF, "rdfs": RDFS, "skos": SKOS}
MEDIA_TYPES = Namespace("https://www.iana.org/assignments/media-types/")
DOWNLOADS = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
SYNTAXES = {".json": "json-ld", ".jsonld": "json-ld", ".rdf": "xml", ".xml": "xml", ".nt": "nt"}
DATE_TYPES = {4: XSD.gYear, 7: XSD.gYearMonth, 10: XSD.date}  # by the length of the text
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")

Facts = Mapping[URIRef, Node | str | None]  # by predicate; None is left out


def write_dcat(access: ExportAccess, draft: Path, out: Path, url: str, publisher: str) -> Exported:
    """`url` is the web catalog's address. The syntax follows the suffix of `out`, and is otherwise Turtle."""
    url = (url or access.web_url).rstrip("/")
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~%-]+)*", url):
        raise DlorgError(f"{url!r} is no address of a web catalog; give one such as https://data.example.org/catalog")
    tables, writer = access.tables(), _Writer(access, url)
    catalog = writer.catalog(publisher or access.lake_name)
    for table in tables:
        writer.statements.add(catalog, DCAT.dataset, writer.dataset(table))
    writer.statements.add(catalog, DCAT.themeTaxonomy, writer.themes())
    writer.statements.write(draft, SYNTAXES.get(out.suffix.lower(), "turtle"))
    return access.count(tables, with_rows=False)


class _Writer:
    def __init__(self, access: ExportAccess, url: str) -> None:
        self.statements = Statements({prefix: str(vocabulary) for prefix, vocabulary in VOCABULARIES.items()})
        self._access, self._view, self._url = access, access.view, url

    def catalog(self, publisher: str) -> Node:
        name = self._access.lake_name
        facts: Facts = {
            DCTERMS.title: name,
            DCTERMS.description: f"The tables of the data lake {name}.",
            DCTERMS.publisher: self._agent(publisher),
            DCTERMS.modified: Literal(self._view.published),
        }
        return self._add(URIRef(f"{self._url}/#catalog"), DCAT.Catalog, facts)

    def dataset(self, table: Dataset) -> Node:
        notes, node = table.notes, self._node(table.id)
        columns = f"{table.rows:,} rows, with the columns {', '.join(column.name for column in table.columns)}."
        collection = self._view.collection_of(table.id)
        facts = {
            DCTERMS.identifier: table.path,
            DCTERMS.title: table.title or table.path,
            DCTERMS.description: table.description or columns,
            DCTERMS.modified: Literal(datetime.fromtimestamp(int(table.modified), UTC)),
            DCTERMS.publisher: self._agent(notes.publisher) if notes.publisher else None,
            DCTERMS.temporal: self._period(table),
            DCAT.landingPage: self._add(URIRef(f"{self._url}/datasets/{table.id}"), FOAF.Document, {}),
            DCAT.inSeries: self._node(collection.id) if collection else None,
        }
        self._add(node, DCAT.Dataset, facts)
        if table.members:
            self._add(node, DCAT.DatasetSeries, {})
        for tag in notes.tags:
            self.statements.add(node, DCAT.keyword, _literal(tag))
        for country in table.coverage.countries:
            self.statements.add(node, DCTERMS.spatial, self._named("places", DCTERMS.Location, SKOS.prefLabel, country))
        for kind in DOWNLOADS:
            self.statements.add(node, DCAT.distribution, self._distribution(table, kind))
        return node

    def themes(self) -> Node:
        """Make a concept of each page below the top, and give it to the page's tables as their theme."""
        catalog = self._view.catalog
        scheme = self._add(URIRef(f"{self._url}/#pages"), SKOS.ConceptScheme, {DCTERMS.title: "Pages of the catalog"})
        pages = {key: page for key, page in catalog.pages.items() if key != catalog.root and not page.of_copies}
        concepts = {key: URIRef(f"{self._url}/pages/{quote(key)}#theme") for key in pages}
        for key, page in pages.items():
            self._add(concepts[key], SKOS.Concept, {SKOS.prefLabel: page.label, SKOS.inScheme: scheme})
            for child in concepts.keys() & page.children:
                self.statements.add(concepts[child], SKOS.broader, concepts[key])
            for node in (self._node(self._view.id_of(path)) for path in page.tables):
                if self.statements.describes(node):  # a page also lists files that are no tables
                    self.statements.add(node, DCAT.theme, concepts[key])
        return scheme

    def _distribution(self, table: Dataset, kind: str) -> Node:
        download = self._add(URIRef(f"{self._url}/api/datasets/{table.id}/download?format={kind}"), RDFS.Resource, {})
        licence = table.notes.licence
        facts = {
            DCAT.accessURL: download,
            DCAT.downloadURL: download,
            DCAT.mediaType: self._add(MEDIA_TYPES[DOWNLOADS[kind]], DCTERMS.MediaType, {}),
            DCTERMS.license: self._named("licences", DCTERMS.LicenseDocument, RDFS.label, licence) if licence else None,
        }
        return self._add(URIRef(f"{self._url}/datasets/{table.id}#{kind}"), DCAT.Distribution, facts)

    def _period(self, table: Dataset) -> Node | None:
        ends = {DCAT.startDate: table.coverage.start, DCAT.endDate: table.coverage.end}
        dates = {
            end: Literal(text, datatype=DATE_TYPES[len(text)], normalize=False)
            for end, text in ends.items()
            if len(text) in DATE_TYPES
        }
        return self._add(BNode(f"period{table.id}"), DCTERMS.PeriodOfTime, dates) if dates else None

    def _agent(self, name: str) -> Node:
        return self._named("publishers", FOAF.Agent, FOAF.name, name)

    def _named(self, group: str, kind: URIRef, label: URIRef, name: str) -> Node:
        return self._add(URIRef(f"{self._url}/#{group}/{quote(name, safe='')}"), kind, {label: name})

    def _node(self, dataset_id: str) -> Node:
        return URIRef(f"{self._url}/datasets/{dataset_id}#dataset")

    def _add(self, node: Node, kind: URIRef, facts: Facts) -> Node:
        self.statements.add(node, RDF.type, kind)
        for predicate, value in facts.items():
            if value is not None:
                self.statements.add(node, predicate, value if isinstance(value, Node) else _literal(value))
        return node


def _literal(text: str) -> Literal:
    return Literal(NOT_IN_XML.sub(" ", text))
