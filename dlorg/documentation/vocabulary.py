"""The words by which documentation is recognized, in the languages in which most of it is written.

They only find headers and files. Whether a passage means a table is decided by names, in any language.
"""

from dlorg.documentation.names import file_stem, name_key, name_words


def _keys(words: str) -> frozenset[str]:
    return frozenset(map(name_key, words.split()))


COLUMN = _keys("""
    column columns col field fields variable variables var attribute attributes header headers feature features
    columnname fieldname varname colname spalte spalten spaltenname feld felder feldname variablen variablenname
    merkmal merkmale attribut colonne colonnes champ champs columna columnas campo campos coluna colunas variável
    variáveis atributo colonna variabile variabili campi kolom kolommen veld veldnaam variabele kolumna pole zmienna
    kolumn fält variabel sarake muuttuja sütun değişken поле столбец переменная 字段 字段名 列名 变量 变量名
    項目名 カラム名 変数名 변수명 컬럼명
""")
NAME = _keys("name names code key item element property nom nome nombre naam nazwa namn имя название 名称 項目")
DESCRIPTION = _keys("""
    description descriptions desc definition definitions meaning explanation label beschreibung bedeutung erläuterung
    erklärung libellé signification descripción definición significado etiqueta descrição definição descrizione
    definizione significato omschrijving beschrijving toelichting betekenis opis popis beskrivning beskrivelse kuvaus
    açıklama описание 描述 说明 含义 説明 설명
""")
REMARK = _keys("""
    comment comments note notes details content contents question purpose inhalt kommentar bezeichnung commentaire
    contenu contenido conteúdo 备注 内容
""")
UNIT = _keys("unit units uom einheit maßeinheit unité unidad unidade unità eenheid jednostka enhet единица 单位 単位")
SOURCE = _keys("source quelle fuente fonte bron")
# Headers of what is no description.
DETAIL = _keys("""
    type datatype dtype class format example examples sample values value source required nullable null default length
    size rows records key range typ datentyp beispiel werte ausprägungen quelle tipo ejemplo exemplo exemple valores
    fuente fonte esempio тип 类型 型
""")
TABLE = _keys("""
    table file dataset sheet filename tablename tabelle datei datensatz dateiname fichier feuille tabla archivo fichero
    tabela arquivo ficheiro tabella tabel bestand plik fil файл таблица 文件 文件名 表名 ファイル
""")
TABLES = _keys("tables files datasets sheets tabellen dateien fichiers tablas archivos tabelas arquivos tabelle")
TYPES = _keys("""
    string str text varchar char character integer int bigint number numeric float double decimal real boolean bool
    logical date datetime timestamp time categorical factor
""")
README = _keys("readme liesmich lisezmoi leeme leame leiame leggimi leesmij")
CODEBOOK = _keys("""
    codebook codebuch codeboek dictionary datadictionary dict schema tableschema metadata metadaten metadatos metadados
    métadonnées dictionnaire diccionario dicionário dizionario datenbeschreibung datensatzbeschreibung legend legende
    variablenbeschreibung datenwörterbuch documentation dokumentation documentación documentação glossary definitions
    数据字典
""")
# These show a codebook only together with a header that has a name and a description.
CODEBOOK_HINTS = DESCRIPTION | _keys("key info meta vars about notes")
CODEBOOK_SHEETS = README | _keys("codebook codebuch description descriptions beschreibung documentation datadictionary")
LICENCE = _keys("license licence licenses licensing copying lizenz licencia licença licenza licentie")
DOCUMENTATION_FOLDERS = CODEBOOK | _keys("doc docs meta schemas schemata codebooks dictionaries doku")
DATA_ITSELF = _keys("data dataset datasets daten datensatz données datos dados dati")
DATA = DATA_ITSELF | _keys("""
    raw processed clean output outputs export exports files csv tsv json xlsx xls parquet sql sqlite db
""")
# Headings that say nothing of a table's subject, and those under which no table is described.
OVERVIEW = _keys("""
    about overview introduction summary abstract description context background contents übersicht zusammenfassung
    beschreibung einleitung résumé présentation resumen descripción resumo descrição sobre
""")
ASIDE = LICENCE | _keys("""
    install installation usage setup requirements preparation build building run running development contributing
    contributors authors contact citation cite changelog history acknowledgements acknowledgments credits references
    source sources download downloads automation todo kontakt zitieren quellen instalação instalación uso
    example examples beispiel beispiele exemple exemples ejemplo ejemplos exemplo exemplos note nota hinweis warning
""")
# What may stand before a file's name in a sentence that is about that file.
BEFORE_SUBJECT = TABLE | TABLES | DATA | _keys("the a each die der das le la les l el los o os as il de het")
# A sentence with one of these only announces a list.
FOLLOWING = _keys("""
    following follows below folgende folgenden folgt unten suivant suivants suivante suivantes dessous siguiente
    siguientes seguinte seguintes abaixo seguenti volgende
""")
FILLERS = _keys("of the for de des der du do da dos del")


def has_word(text: str, words: frozenset[str]) -> bool:
    return name_key(text) in words or not words.isdisjoint(name_words(text))


def is_readme(path: str) -> bool:
    """Return whether a file is a folder's README, also one such as `README.de.md` or `00_read_me.txt`."""
    stem = file_stem(path)
    return has_word(stem, README) or "readme" in name_key(stem)


def is_named_as_documentation(name: str) -> bool:
    """Return whether the name of a file, without its extension, or of a sheet says that it describes data."""
    words = set(name_words(name))
    if has_word(name, CODEBOOK | README) or name_key(name).endswith(("codebook", "readme")):
        return True
    return bool(words & (COLUMN | DESCRIPTION)) and (words <= COLUMN | DESCRIPTION | DATA or bool(words & COLUMN))


def subject_of(name: str) -> str:
    """Return the name of the table in that of its documentation: `orders` for `orders_data_dictionary`."""
    words = list(name_words(name.replace(".csv", "")))
    marks = CODEBOOK | README | COLUMN | DESCRIPTION | FILLERS | {"read", "me", "code", "book"}
    if not is_named_as_documentation(name):
        return " ".join(words)
    while words and (words[-1] in marks or (words[-1] in DATA and "dict" in name.lower())):
        words.pop()
    while words and (words[0] in marks or (words[0] in DATA | TABLE and set(words[1:2]) & marks)):
        words.pop(0)
    return " ".join(words)


def is_licence(path: str) -> bool:
    return name_key(file_stem(path)) in LICENCE


def is_language(text: str) -> bool:
    """Return whether what is left of a README's name is no table's: nothing, a number, or a code such as `pt br`."""
    return all(len(word) <= 2 or word.isdigit() or word in DATA | {"first"} for word in text.split())
