import pytest

from dlorg.errors import DlorgError


def test_sql_takes_dotted_names_and_joins_a_database_with_files(postgresql, viewer):
    shop = postgresql
    shop.execute(
        """create table "Orders" as select n as id, 'P-' || n % 3 as product from generate_series(1, 9) n""",
        "create schema hr; create table hr.staff as select 'ann@example.org' as email, 7 as grade",
        "create table staff as select 1 as desks",
    )
    (lake := shop.folder / "lake").mkdir()
    (lake / "prices.csv").write_text("product,price\nP-0,1\nP-1,10\nP-2,100\n")
    shop.run(lake)
    query = 'select sum(price) from shop.orders join "prices.csv" p on p.product = orders.product -- shop.staff'
    assert shop.open().sql(query).iloc[0, 0] == 333
    assert list(shop.owner().stream_sql(query)[0])[1:] == [("333",)]
    assert viewer().sql(query).rows == [(333,)]
    assert viewer().sql('select count(shop.id) from Shop.public."Orders" shop, shop.orders').rows == [(81,)]
    [(email, grade)] = viewer().sql("from shop.hr.staff").rows
    assert "ann" not in email and grade == 7
    with pytest.raises(DlorgError, match='"/shop/hr/staff" or "/shop/public/staff"'):
        viewer().sql("from shop.staff")
    shop.owner().edit.restrict("/shop/hr", ["people"])
    assert viewer().sql("from shop.staff").rows == [(1,)]
    with pytest.raises(DlorgError, match="does not exist"):
        viewer().sql("from shop.hr.staff")


def test_a_definition_tells_a_viewer_of_no_restricted_table_and_no_value(shop, viewer):
    shop.execute(
        "create table salaries as select 'Ann Lee' as person, 51000 as pay, 'north' as site",
        r"""create view others as select count(*) as n from salaries where person not in ('O''Hara', 'Bo Ek')""",
    )
    shop.run()
    assert "Bo Ek" in shop.table("others").table.facts["Definition"]
    seen = viewer().view.table(shop.path("others")).table.facts["Definition"]
    assert "salaries" in seen and "Hara" not in seen and "Bo Ek" not in seen
    shop.owner().edit.restrict(shop.path("salaries"), ["people"])
    assert "salaries" not in viewer().view.table(shop.path("others")).model_dump_json()


def test_a_view_of_a_restricted_table_is_held(postgresql, viewer):
    shop = postgresql
    rows = (
        "select 'E' || n * 7919 as badge, 30000 + n * 137 as pay, md5(n::text) as account from generate_series(1, 60) n"
    )
    shop.execute(f"create schema hr; create table hr.salaries as {rows}", "create table desks as select 1 as desks")
    shop.run()
    shop.owner().edit.restrict("/shop/hr", ["people"])
    shop.execute("create view well_paid as select * from hr.salaries where pay > 33000")
    shop.run()
    assert list(viewer().view.ids) == ["/shop/public/desks"]


def test_a_dbt_project_in_the_lake_documents_a_databases_tables(postgresql):
    shop = postgresql
    shop.execute("create table payments as select 1 as payment_id, 'card' as payment_method, 5 as amount")
    (models := shop.folder / "lake" / "dbt" / "models").mkdir(parents=True)
    (models.parent / "dbt_project.yml").write_text("name: shop\n")
    for said in ("How it was paid", "The means of payment"):
        columns = f"[{{name: payment_id}}, {{name: payment_method, description: {said}}}, {{name: amount}}]"
        (models / "schema.yml").write_text(f"version: 2\nmodels:\n- {{name: payments, columns: {columns}}}\n")
        shop.run(shop.folder / "lake")
        assert shop.table("payments").columns[1].description == said
