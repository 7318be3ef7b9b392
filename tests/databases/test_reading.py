from datetime import date, datetime
from urllib.parse import unquote

from tests.databases.servers import READER


def check_values(shop, cases, *preparations):
    """Each case is a column's type, SQL for its values, and the values as the catalog should have them."""
    columns = ", ".join(f"c{at} {kind}" for at, (kind, _, _) in enumerate(cases))
    rows = ", ".join(f"({', '.join(values[row] for _, values, _ in cases)})" for row in (0, 1))
    shop.execute(*preparations, f"create table kinds ({columns})", f"insert into kinds values {rows}")
    shop.run()
    found = shop.rows("kinds")
    assert [(kind, [row[f"c{at}"] for row in found]) for at, (kind, _, _) in enumerate(cases)] == [
        (kind, wanted) for kind, _, wanted in cases
    ]


def test_postgresql_types_keep_their_values(postgresql):
    long, uuid = "12345678901234567890.0123456789", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    cases = [
        ("text", ["E'\\ufeffa \"b\",\\r\\n\\\\N 🐝'", "'007'"], ['\ufeffa "b",\r\n\\N 🐝', "007"]),
        ("bigint", ["9223372036854775807", "null"], [2**63 - 1, None]),
        ("numeric(10,3)", ["1.500", "-1234.567"], [1.5, -1234.567]),
        ("numeric", ["1000", "0.25"], [1000, 0.25]),
        ("numeric", [long, "1"], [long, "1.0000000000"]),
        ("numeric", ["1e45", "'NaN'"], ["1" + "0" * 45, "NaN"]),
        ("money", ["12.34", "null"], [12.34, None]),
        ("real", ["0.1", "'NaN'"], [0.1, None]),
        ("float8", ["0.30000000000000004", "1e300"], [0.30000000000000004, 1e300]),
        ("float8", ["'Infinity'", "1.5"], ["Infinity", "1.5"]),
        ("boolean", ["true", "false"], [True, False]),
        ("date", ["'2024-02-29'", "null"], [date(2024, 2, 29), None]),
        ("date", ["'infinity'", "'0044-03-15 BC'"], ["infinity", "0044-03-15 BC"]),
        ("timestamptz", ["'2024-06-01 12:00:00.123456+02'", "null"], [datetime(2024, 6, 1, 10, 0, 0, 123456), None]),
        ("timestamp", ["'-infinity'", "'2024-06-01 12:00'"], ["-infinity", "2024-06-01 12:00:00"]),
        ("time", ["'24:00'", "'01:02:03.5'"], ["24:00:00", "01:02:03.5"]),
        ("interval", ["'1 month 2 days'", "'-3 hours'"], ["1 mon 2 days", "-03:00:00"]),
        ("uuid", [f"'{uuid}'", "null"], [uuid, None]),
        ("jsonb", ["'{\"a\": [1, 2.50]}'", "'null'"], ['{"a": [1, 2.50]}', "null"]),
        ("text[]", ["array['a,b', null]", "'{}'"], ['["a,b",null]', "[]"]),
        ("mood", ["'glad'", "'sad'"], ["glad", "sad"]),
        ("amount", ["12", "13.5"], [12, 13.5]),
        ("pair", ["row(1, 'x')", "null"], ['{"a":1,"b":"x"}', None]),
        ("bytea", ["'\\x00ff'", "null"], ["00FF", None]),
        ("bit(4)", ["b'0101'", "b'0000'"], ["0101", "0000"]),
        ("char(5)", ["'ab'", "'NA'"], ["ab", "NA"]),
        ("int4range", ["'[1,5)'", "null"], ["[1,5)", None]),
    ]
    types = "create type mood as enum ('glad', 'sad'); create type pair as (a int, b text)"
    check_values(postgresql, cases, types, "create domain price numeric(8,2); create domain amount price")
    assert any("c12: kept as text" in note for note in postgresql.table("kinds").table.notes)


def test_mysql_types_keep_their_values(mysql):
    long = "1" * 40 + ".50"
    cases = [
        ("varchar(20) character set latin1", ["'Müller €'", "'007'"], ["Müller €", "007"]),
        ("text", ["'🐝\\r\\n\"'", "null"], ['🐝\r\n"', None]),
        ("varchar(9) character set utf8mb3", ["_utf8mb3 x'41EDA0BD'", "null"], [r"A\xed\xa0\xbd", None]),
        ("int unsigned zerofill", ["4294967295", "42"], [2**32 - 1, 42]),
        ("bigint unsigned", ["5", "6"], [5, 6]),
        ("bigint unsigned", ["18446744073709551615", "1"], [str(2**64 - 1), "1"]),
        ("tinyint(1)", ["1", "7"], [1, 7]),
        ("bit(1)", ["b'1'", "b'0'"], [1, 0]),
        ("bit(10)", ["b'1000000001'", "null"], [513, None]),
        ("decimal(10,3)", ["1.500", "-0.001"], [1.5, -0.001]),
        ("decimal(60,2)", [long, "1"], [long, "1.00"]),
        ("float", ["0.1", "1234567.5"], [0.1, 1234567.5]),
        ("double", ["0.30000000000000004e0", "1e300"], [0.30000000000000004, 1e300]),
        ("date", ["'2024-02-29'", "null"], [date(2024, 2, 29), None]),
        ("date", ["'0000-00-00'", "'2024-00-00'"], ["0000-00-00", "2024-00-00"]),
        ("datetime", ["'0000-00-00 00:00:00'", "'2024-06-01'"], ["0000-00-00 00:00:00", "2024-06-01 00:00:00"]),
        ("datetime(6)", ["'2024-06-01 12:00:00.5'", "null"], [datetime(2024, 6, 1, 12, 0, 0, 500000), None]),
        ("timestamp null", ["'2024-06-01 12:00:00'", "null"], [datetime(2024, 6, 1, 3), None]),
        ("time", ["'838:59:59'", "'-01:00'"], ["838:59:59", "-01:00:00"]),
        ("year", ["2024", "null"], [2024, None]),
        ("json", ["'{\"a\": 1}'", "null"], ['{"a": 1}', None]),
        ("enum('glad', 'sad')", ["'glad'", "'sad'"], ["glad", "sad"]),
        ("set('a', 'b')", ["'a,b'", "'b'"], ["a,b", "b"]),
        ("varbinary(4)", ["x'00ff'", "null"], ["00FF", None]),
        ("point", ["point(1, 2)", "null"], ["POINT(1 2)", None]),
    ]
    check_values(mysql, cases, "set sql_mode = ''")


def test_comments_keys_and_definitions_come_along_and_keys_join_across_schemas(shop):
    other = f"{shop.database}_people"
    if shop.is_postgresql:
        shop.execute(f"create schema {other}")
    else:
        shop.server.create(other)
    shop.configure(f"password_env = 'SHOP_PASSWORD'\nschemas = ['{shop.schema}', '{other}']")
    comment = "" if shop.is_postgresql else "comment '{}'"
    shop.execute(
        f"create table {other}.customers (region int, number int, town text, primary key (region, number))",
        f"""create table orders (id int primary key, area int, buyer int, total int {comment.format("In cents")},
            foreign key (area, buyer) references {other}.customers (region, number)) {comment.format("Paid orders")}""",
        f"insert into {other}.customers values (1, 1, 'Leeds'), (1, 2, 'York'), (2, 1, 'Hull')",
        "insert into orders values (1, 1, 2, 500), (2, 2, 1, 70), (3, 2, 1, 9)",
        "create view large_orders as select id, total from orders where total > 50",
    )
    if shop.is_postgresql:
        shop.execute("comment on table orders is 'Paid orders'; comment on column orders.total is 'In cents'")
    shop.run()
    orders, customers = shop.table("orders"), f"/shop/{other}/customers"
    assert (orders.origin, orders.table.format, orders.description) == ("shop", shop.server.engine, "Paid orders")
    assert (orders.columns[3].description, orders.table.primary_key) == ("In cents", ("id",))
    join = shop.open().related(orders.path).joinable[0]
    assert (join.path, join.declared, set(join.on)) == (customers, True, {("area", "region"), ("buyer", "number")})
    assert len(shop.open().sql(shop.open().join(orders.path, customers).sql)) == 3
    assert shop.rows("large_orders") == [{"id": 1, "total": 500}, {"id": 2, "total": 70}]
    assert "> 50" in shop.table("large_orders").table.facts["Definition"]


def test_odd_names_stay_names(shop):
    names = ["x\"; drop table `y`; -- '", "100%s %(a)s {0} $1 \\", "a/b#c.csv", "delimiter $$ é", "select", "Select"]
    mark = '"' if shop.is_postgresql else "`"
    for number, name in enumerate(names):
        quoted = mark + name.replace(mark, 2 * mark) + mark
        shop.execute(
            f"create table {quoted} ({quoted} int primary key, t text, h text)",
            f"insert into {quoted} values ({number}, 'tea', 'honey')",
        )
    shop.run()
    tables = [table for table in shop.open().tables() if not table.members]
    found = {unquote(name := t.path.removeprefix(shop.path(""))): shop.rows(name) for t in tables}
    assert found == {name: [{name: number, "t": "tea", "h": "honey"}] for number, name in enumerate(names)}
    assert all(table.path.count("/") == 3 for table in tables)


def test_a_partitioned_table_is_one_table(shop):
    if shop.is_postgresql:
        shop.execute(
            "create table sales (year int, amount int) partition by list (year)",
            "create table sales_old partition of sales for values in (2023)",
            "create table sales_new partition of sales default",
        )
    else:
        shop.execute("create table sales (year int, amount int) partition by hash (year) partitions 2")
    shop.execute("insert into sales values (2023, 1), (2024, 2)")
    assert shop.run().changes.added == (shop.path("sales"),)
    shop.execute("update sales set amount = 3 where year = 2024")
    shop.run()
    assert sorted(row["amount"] for row in shop.rows("sales")) == [1, 3]


def test_tables_are_chosen_by_pattern_and_the_unreadable_say_why(shop):
    names = ("orders", "orders_tmp", "ordered_by", "order_notes", "stock")
    shop.execute(*(f"create table {name} as select 1 as id, 'x' as {name}_word" for name in names))
    shop.execute("create table order_empty (id int)", "create view order_broken as select exp(id * 9999) e from orders")
    if shop.is_postgresql:
        shop.execute(
            f"revoke all on ordered_by, order_notes from {READER}; grant select (id) on order_notes to {READER}"
        )
    else:
        grants = ("select on orders", "select on orders_tmp", "select on order_empty", "select on order_broken")
        grants += ("insert on ordered_by", "select (id), insert on order_notes")
        user = f"{READER}@'127.0.0.1'"
        shop.execute(f"revoke all on {shop.database}.* from {user}", *(f"grant {g} to {user}" for g in grants))
    shop.configure(f"password_env = 'SHOP_PASSWORD'\ntables = ['{shop.schema}.order*']\nexclude = ['*_tmp']")
    shop.run()
    assert len(shop.open().tables()) == 5
    assert (shop.table("orders").status, shop.table("order_empty").rows) == ("ok", 0)
    assert "grant SELECT" in shop.table("ordered_by").reason
    assert "the server fails to read it" in shop.table("order_broken").reason
    assert shop.rows("order_notes") == [{"id": 1}]
    assert shop.run() is None
    shop.execute(f"grant select on ordered_by to {READER}" + ("" if shop.is_postgresql else "@'127.0.0.1'"))
    assert shop.run().changes.repaired == (shop.path("ordered_by"),)


def test_a_table_longer_than_a_batch_keeps_its_nulls_and_gets_one_type(shop, monkeypatch):
    monkeypatch.setattr(f"dlorg.sources.databases.{shop.server.engine}.BATCH_BYTES", 200)
    odd = "infinity" if shop.is_postgresql else "0000-00-00"
    shop.execute(
        "create table days (day date)",
        f"insert into days select case when n % 3 > 0 then date '2024-01-01' end from {shop.numbers(300)}",
        f"insert into days values ('{odd}')",
    )
    shop.run()
    assert [row["day"] for row in shop.rows("days")] == ["2024-01-01", "2024-01-01", None] * 100 + [odd]
