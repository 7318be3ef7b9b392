"""Count the tables and columns of `mixed` that have the descriptions which its documentation gives them.

    python benchmarks/documentation.py LAKE WORKSPACE

WORKSPACE is that of a run on LAKE. The columns' truth comes from a plain reading of the packages and of the READMEs'
tables that shares no code with dlorg. Every table's description is printed, since only a reader can call it wrong.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

import yaml

from dlorg import Lake

# Model-labelled: the tables of which the documentation says nothing in particular.
UNDOCUMENTED = re.compile(r"^(erp|music|shop)/|/(tmp|cache|archive|Kontextmaterialien)/")
DESCRIPTOR = re.compile(r"(?i)readme|datapackage|tableschema|codebook|\.(yml|sql|md)$")


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", re.sub(r"\]\([^)]*\)|<br>", "", text)).lower()


def stated_columns(project: Path) -> dict[str, set[str]]:
    """Return all that a project's documentation says of each column's name."""
    found = defaultdict(set)
    for file in project.rglob("*"):
        if file.name.lower() == "readme.md":
            for cells in (line.strip(" |").split("|") for line in file.read_text().splitlines() if "|" in line):
                found[letters(cells[0])].update(filter(None, map(letters, cells[1:])))
        elif file.name.startswith(("datapackage", "tableschema")):
            top = json.loads(file.read_text()) if file.suffix == ".json" else yaml.safe_load(file.read_text())
            for schema in [top, *(resource.get("schema") for resource in top.get("resources", []))]:
                for field in schema.get("fields", []) if isinstance(schema, dict) else []:
                    found[letters(field["name"])].update(filter(None, [letters(field.get("description", ""))]))
    return found


def main(lake: Path, workspace: Path) -> None:
    published = Lake(workspace)
    tables = [table for table in published.tables() if table.rows and not table.is_descriptor and not table.members]
    documented = [table for table in tables if not UNDOCUMENTED.search(table.path)]
    stated = right = 0
    for table in tables:
        print(f"{table.path}: {table.description[:150]}")
        truth = stated_columns(lake.joinpath(*table.path.split("/")[:2])) if table in documented else {}
        for column in table.columns:
            said = truth.get(letters(column.name), set())
            is_right = any(text in letters(column.description) for text in said)
            stated, right = stated + bool(said), right + is_right
            if not is_right and (said or column.description):
                print(f"    {'missed' if said else 'unconfirmed'}: {column.name}: {column.description[:100]}")
    listed = {path for page in published.catalog().pages.values() for path in page.tables}
    print(f"Tables with a description: {sum(bool(table.description) for table in documented)} of {len(documented)}")
    print(f"Other tables with one: {sum(bool(table.description) for table in tables if table not in documented)}")
    print(f"Columns with the stated description: {right} of {stated}")
    print(f"Descriptors in the catalog: {sum(bool(DESCRIPTOR.search(path)) for path in listed)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
