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

    /** @param key raw SQL for the hot table's column */
    private record Link(Column column, TableRef hot, String key) {}

    static @Nullable JoinKeys find(Staging staging, TableRef table, Filter known) {
        Archive archive = staging.archive(table);
        if (!table.block().joinsLeftToRight()
                || !staging.execution().state().ordinaryMode()
                || staging.isVolatile(staging.sql().all())) {
            return null;
        }
        return links(staging, table).stream()
                .filter(link -> known.pinning(link.column()) == null
                        && link.column().type().family() != Family.TIMESTAMP
                        && archive.order(link.column()) != null)
                .flatMap(link -> Stream.ofNullable(read(staging, archive, link)))
                .findFirst()
                .orElse(null);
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

    private static @Nullable JoinKeys read(Staging staging, Archive archive, Link link) {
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
        if (own.isEmpty()) {
            return null;
        }
        if (own.stream().anyMatch(conjunct -> sql.has(conjunct, Keywords.CLOCK))) {
            execution.stopClock();
        }
        String rows = from
                + own.stream()
                        .map(conjunct -> " AND (" + sql.text(conjunct) + ")")
                        .collect(joining());
        List<List<Constant>> keys =
                new Constants(execution, sql).query(List.of(link.key()), rows + " LIMIT " + (MAX_KEYS + 1));
        if (keys == null || keys.size() > MAX_KEYS) {
            return null;
        }
        FilterBinder binder = new FilterBinder(archive::order, null);
        List<FilterBinder.Bound> matches = keys.stream()
                .map(key -> binder.compare(link.column(), Comparison.EQUAL, key.get(0)))
                .toList();
        if (!matches.stream().allMatch(match -> match.exact() && match.filter() instanceof Filter.In)) {
            return null;
        }
        Filter filter =
                Filter.or(matches.stream().map(FilterBinder.Bound::filter).toList());
        String unknown = filter instanceof Filter.In in
                ? in.valuesByKey().values().stream()
                        .map(value -> Values.literal(in.column().type(), value, ZoneOffset.UTC))
                        .collect(joining(", ", " AND " + link.key() + " NOT IN (", ")"))
                : "";
        return new JoinKeys(filter, "EXISTS (SELECT 1 " + rows + unknown + ")");
    }
}
