package io.coldgate.planner.stage;

import static java.util.stream.Collectors.joining;

import io.coldgate.planner.plan.Constant;
import io.coldgate.planner.plan.Constants;
import io.coldgate.planner.plan.FilterBinder;
import io.coldgate.planner.route.Archive;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.sql.Block;
import io.coldgate.planner.sql.Block.Clause;
import io.coldgate.planner.sql.ColumnName;
import io.coldgate.planner.sql.Keywords;
import io.coldgate.planner.sql.Span;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.TableRef;
import io.coldgate.storage.filter.Comparison;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Family;
import io.coldgate.storage.value.Values;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Prunes an archived table by the few keys of a hot table that it is joined to.
 *
 * @param stale raw SQL that is true if the hot table has a further key by the time that the statement runs
 */
record JoinKeys(Filter filter, String stale) {
    private static final int MAX_KEYS = 1000;
    private static final int MAX_LOCKED_KEYS = 100_000;
    private static final String LOCKING = " LOCK IN SHARE MODE";

    /** @param key raw SQL for the hot table's column */
    private record Link(Column column, TableRef hot, String key) {}

    /** @param locking whether to read the newest keys and lock them, as a write does */
    static @Nullable JoinKeys find(Staging staging, TableRef table, Filter known, boolean locking) {
        Archive archive = staging.archive(table);
        if (!table.block().joinsLeftToRight()
                || !staging.execution().state().ordinaryMode()
                || staging.isVolatile(staging.sql().all())) {
            return null;
        }
        java.util.function.Predicate<Column> useful = column -> known.pinning(column) == null
                && column.type().family() != Family.TIMESTAMP
                && archive.order(column) != null;
        return Stream.concat(
                        links(staging, table).stream()
                                .filter(link -> useful.test(link.column()))
                                .map(link -> read(staging, archive, link, locking)),
                        staging.sql().conjuncts(table.block().clause(Clause.WHERE)).stream()
                                .map(conjunct -> ofSubquery(staging, table, conjunct, useful, locking)))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** For {@code column IN (SELECT ...)} or {@code column = (SELECT ...)} over hot tables alone. */
    private static @Nullable JoinKeys ofSubquery(
            Staging staging,
            TableRef table,
            Span conjunct,
            java.util.function.Predicate<Column> useful,
            boolean locking) {
        Statement sql = staging.sql();
        int operator = sql.find(conjunct, Set.of("IN", "="));
        if (!sql.is(operator + 1, "(") || !sql.is(operator + 2, "SELECT") || sql.after(operator + 1) != conjunct.to()) {
            return null;
        }
        ColumnName name = ColumnName.of(sql, new Span(conjunct.from(), operator));
        Columns.Origin origin = name == null ? null : staging.columns().resolve(name);
        Span query = sql.inside(operator + 1);
        boolean hot = staging.structure()
                .tables()
                .filter(used -> query.contains(used.span().from()))
                .noneMatch(used -> used.query() != null || staging.archives().containsKey(used));
        if (origin == null
                || !origin.table().equals(table)
                || !origin.filterable()
                || !useful.test(origin.column())
                || !hot
                || sql.has(query, Set.of("LIMIT", "FETCH"))
                || (locking && sql.has(new Span(query.from() + 1, query.to()), Set.of("SELECT")))) {
            return null;
        }
        if (sql.has(query, Keywords.CLOCK)) {
            staging.execution().stopClock();
        }
        // The server rejects this if the subquery is correlated.
        String rows = "FROM (WITH _coldgate_keys (k) AS (" + sql.text(query) + (locking ? LOCKING : "")
                + ") SELECT k FROM _coldgate_keys) AS x WHERE x.k IS NOT NULL";
        return staging.execution().tryDescribe("SELECT 1 " + rows) == null
                ? null
                : read(staging, staging.archive(table), origin.column(), "x.k", rows, locking);
    }

    /** Equalities without which a row of the table adds nothing to the result. */
    private static List<Link> links(Staging staging, TableRef table) {
        Statement sql = staging.sql();
        Block block = table.block();
        List<Span> conjuncts = new ArrayList<>(sql.conjuncts(block.clause(Clause.WHERE)));
        List<Link> links = new ArrayList<>();
        for (TableRef joined : block.tables()) {
            if (joined.equals(table) || !joined.leftJoined()) {
                conjuncts.addAll(sql.conjuncts(joined.on()));
                for (String shared : block.tables().size() == 2 ? joined.using() : List.<String>of()) {
                    TableRef other = block.tables().get(1 - block.tables().indexOf(table));
                    Column column = staging.archive(table).layout().column(shared);
                    if (column != null) {
                        links.add(new Link(
                                column,
                                other,
                                sql.dialect().name(other.alias()) + "."
                                        + sql.dialect().name(shared)));
                    }
                }
            }
        }
        for (Span conjunct : conjuncts) {
            int equals = sql.find(conjunct, Set.of("="));
            ColumnName left = ColumnName.of(sql, new Span(conjunct.from(), equals));
            ColumnName right = ColumnName.of(sql, new Span(equals + 1, conjunct.to()));
            if (left != null && right != null) {
                Stream.of(link(staging, table, left, right), link(staging, table, right, left))
                        .flatMap(Optional::stream)
                        .forEach(links::add);
            }
        }
        links.removeIf(link -> link.hot().query() != null
                || staging.archives().containsKey(link.hot())
                || link.hot().leftJoined()
                || !link.hot().block().joinsLeftToRight()
                || sql.isCall(link.hot().span().from()));
        return links;
    }

    private static Optional<Link> link(Staging staging, TableRef table, ColumnName ours, ColumnName theirs) {
        Columns.Origin origin = staging.columns().resolve(ours);
        String qualifier = theirs.qualifier();
        if (origin == null || !origin.table().equals(table) || !origin.filterable() || qualifier == null) {
            return Optional.empty();
        }
        return Stream.iterate(table.block(), Objects::nonNull, Block::outer)
                .flatMap(block -> block.tables().stream())
                .filter(other -> staging.columns().sameAlias(qualifier, other))
                .findFirst()
                .map(other -> new Link(origin.column(), other, staging.sql().text(theirs.span())));
    }

    private static @Nullable JoinKeys read(Staging staging, Archive archive, Link link, boolean locking) {
        Statement sql = staging.sql();
        Execution execution = staging.execution();
        String from = "FROM " + sql.text(link.hot().span()) + " WHERE " + link.key() + " IS NOT NULL";
        Block block = link.hot().block();
        List<Span> conjuncts = new ArrayList<>(sql.conjuncts(block.clause(Clause.WHERE)));
        conjuncts.addAll(sql.conjuncts(link.hot().on()));
        // The server tells which conditions concern the hot table alone: it accepts those without the others.
        List<Span> own = conjuncts.stream()
                .filter(conjunct -> !sql.has(conjunct, Set.of("SELECT"))
                        && execution.tryDescribe("SELECT 1 " + from + " AND (" + sql.text(conjunct) + ")") != null)
                .toList();
        if (own.isEmpty() && !locking) {
            return null;
        }
        if (own.stream().anyMatch(conjunct -> sql.has(conjunct, Keywords.CLOCK))) {
            execution.stopClock();
        }
        String rows = from
                + own.stream()
                        .map(conjunct -> " AND (" + sql.text(conjunct) + ")")
                        .collect(joining());
        return read(staging, archive, link.column(), link.key(), rows, locking);
    }

    /** Reads the values of {@code key} in {@code rows}, which is raw SQL from FROM to the end of WHERE. */
    private static @Nullable JoinKeys read(
            Staging staging, Archive archive, Column column, String key, String rows, boolean locking) {
        int most = locking ? MAX_LOCKED_KEYS : MAX_KEYS;
        List<List<Constant>> keys = new Constants(staging.execution(), staging.sql())
                .query(List.of(key), rows + " LIMIT " + (most + 1) + (locking ? LOCKING : ""));
        if (keys == null || keys.size() > most) {
            return null;
        }
        FilterBinder binder = new FilterBinder(archive::order, null);
        List<FilterBinder.Bound> matches = keys.stream()
                .map(row -> binder.compare(column, Comparison.EQUAL, row.get(0)))
                .toList();
        if (!matches.stream().allMatch(match -> match.exact() && match.filter() instanceof Filter.In)) {
            return null;
        }
        Filter filter =
                Filter.or(matches.stream().map(FilterBinder.Bound::filter).toList());
        String unknown = filter instanceof Filter.In in
                ? in.valuesByKey().values().stream()
                        .map(value -> Values.literal(in.column().type(), value, ZoneOffset.UTC))
                        .collect(joining(", ", " AND " + key + " NOT IN (", ")"))
                : "";
        return new JoinKeys(filter, "EXISTS (SELECT 1 " + rows + unknown + ")");
    }
}
