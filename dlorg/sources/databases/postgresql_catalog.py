"""Queries of PostgreSQL's catalog. None locks a user's table, and only numbers are put into them."""

# Two snapshots that print the same see the same rows, unless the server was restored in between.
SNAPSHOT = "select txid_current_snapshot()::text || ' ' || current_user || ' ' || pg_postmaster_start_time()"

# Each of the users' relations, with itself and with all its partitions or heirs as members.
_MEMBERS = """
    with recursive members (root, member) as (
        select c.oid, c.oid from pg_class c join pg_namespace n on n.oid = c.relnamespace
        where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition
            and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
            and not exists (select from pg_depend d
                            where (d.classid, d.objid, d.deptype) = ('pg_class'::regclass, c.oid, 'e'))
        union select root, inhrelid from members join pg_inherits on inhparent = member
    )"""

RELATIONS = f"""{_MEMBERS},
    sizes as (
        select root, sum(greatest(m.reltuples, 0)) filter (where m.relkind <> 'p') as rows,
            sum(greatest(m.relpages, 0)::bigint + coalesce(toast.relpages, 0)) as pages
        from members join pg_class m on m.oid = member left join pg_class toast on toast.oid = m.reltoastrelid
        group by root
    )
    select c.oid::bigint, n.nspname, c.relname, c.relkind::text, obj_description(c.oid, 'pg_class'),
        has_schema_privilege(n.oid, 'usage'), coalesce(has_table_privilege(c.oid, 'select'), false),
        row_security_active(c.oid), (select md5(ev_action::text) from pg_rewrite
                                     where ev_class = c.oid and rulename = '_RETURN'),
        coalesce(rows, 0)::bigint, (pages * current_setting('block_size')::int)::bigint
    from sizes join pg_class c on c.oid = root join pg_namespace n on n.oid = c.relnamespace
    order by n.nspname, c.relname"""

# A domain counts as its base type. The last column changes with what decides a value besides the stored row.
COLUMNS = """
    with recursive bases (type, base, modifier) as (
        select oid, oid, -1 from pg_type where typtype <> 'd'
        union all select t.oid, base, greatest(t.typtypmod, modifier)
        from bases join pg_type t on t.typbasetype = type
    )
    select attrelid::bigint, has_column_privilege(attrelid, attnum, 'select'), attname,
        col_description(attrelid, attnum),
        case when t.typnamespace = 'pg_catalog'::regnamespace then t.typname else '' end, t.typcategory::text,
        greatest(atttypmod, modifier),
        concat(attnum, ' ', (select md5(string_agg(enumlabel, '/' order by e.oid)) from pg_enum e
                             where enumtypid in (t.oid, t.typelem)))
    from pg_attribute join bases on type = atttypid join pg_type t on t.oid = base
    where attrelid = any('{numbers}'::oid[]) and attnum > 0 and not attisdropped
    order by attrelid, attnum"""

KEYS = """
    select conrelid::bigint, contype = 'p',
        array(select attname::text from unnest(conkey) with ordinality as k (number, place)
              join pg_attribute on (attrelid, attnum) = (conrelid, number) order by place),
        n.nspname, other.relname,
        array(select attname::text from unnest(confkey) with ordinality as k (number, place)
              join pg_attribute on (attrelid, attnum) = (confrelid, number) order by place)
    from pg_constraint left join pg_class other on other.oid = confrelid
        left join pg_namespace n on n.oid = other.relnamespace
    where conrelid = any('{numbers}'::oid[]) and contype in ('p', 'f') and conparentid = 0
    order by conrelid, conname"""

# A standby does not count the writes that it replays. TRUNCATE and REFRESH give a table a new file.
MARKERS = f"""{_MEMBERS}
    select n.nspname, c.relname,
        md5(string_agg(concat_ws(' ', m.oid, m.relfilenode, pg_stat_get_tuples_inserted(m.oid),
            pg_stat_get_tuples_updated(m.oid), pg_stat_get_tuples_deleted(m.oid)), ',' order by m.oid))
    from members join pg_class m on m.oid = member
        join pg_class c on c.oid = root join pg_namespace n on n.oid = c.relnamespace
    where c.relkind <> 'v' and not pg_is_in_recovery() and current_setting('track_counts')::boolean
    group by n.nspname, c.relname"""

# The locks name all that the last query read. `pg_class` is as in the snapshot, and the function tells the present.
IS_AS_IN_SNAPSHOT = """
    select bool_or(relation = {number}::oid) and bool_and(
        c.oid is not null and (c.relkind not in ('r', 'm') or c.relfilenode in (0, pg_relation_filenode(c.oid))))
    from pg_locks left join pg_class c on c.oid = relation
    where pid = pg_backend_pid() and locktype = 'relation'"""
