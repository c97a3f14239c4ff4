package io.coldgate.plan.prune;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.rewrite.LockingRewrite;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks for {@link JoinKeys} in a block's joins and subqueries. */
final class JoinKeySearch {
    private static final int MAX_KEYS = 1000;
    private static final int MAX_LOCKED_KEYS = 100_000;

    /** @param key raw SQL for the hot table's column */
    private record Link(Column column, TableRef hot, String key) {}

    private final QueryContext context;
    private final Statement sql;
    private final SessionProbe session;
    private final TableRef table;
    private final ArchivedTableInfo archive;
    private final Filter known;
    private final boolean locking;
    private final Set<TableRef> thawed;
    private final Predicate<TableRef> changed;

    /** @param thawed null for a read */
    JoinKeySearch(
            QueryContext context,
            TableRef table,
            Filter known,
            @Nullable Set<TableRef> thawed,
            Predicate<TableRef> changed) {
        this.changed = changed;
        this.context = context;
        this.sql = context.sql();
        this.session = context.session();
        this.table = table;
        this.archive = context.archive(table);
        this.known = known;
        this.locking = thawed != null;
        this.thawed = thawed == null ? Set.of() : thawed;
    }

    @Nullable
    JoinKeys find(Predicate<JoinKeys> usable) {
        if (!table.block().joinsLeftToRight() || !session.state().ordinaryMode() || context.isVolatile(sql.all())) {
            return null;
        }
        return Stream.concat(
                        links().stream().filter(link -> isUseful(link.column())).map(this::read),
                        sql.conjuncts(table.block().clause(Clause.WHERE)).stream()
                                .map(this::ofSubquery))
                .filter(keys -> keys != null && usable.test(keys))
                .findFirst()
                .orElse(null);
    }

    private boolean isUseful(Column column) {
        return known.pinning(column) == null
                && column.type().family() != TypeFamily.TIMESTAMP
                && archive.order(column) != null;
    }

    /** Whether MySQL alone gives the rows of this part of the statement, and the same ones each time. */
    private boolean isHot(Span part) {
        return !sql.has(part, Set.of("LIMIT", "FETCH"))
                && context.structure()
                        .tables()
                        .filter(used -> part.contains(used.span().from()))
                        .allMatch(used -> used.query() != null
                                ? locking && sql.is(used.span().from(), "(")
                                : !context.archives().containsKey(used) || thawed.contains(used));
    }

    /** For {@code column IN (SELECT ...)} or {@code column = (SELECT ...)}. */
    private @Nullable JoinKeys ofSubquery(Span conjunct) {
        int operator = sql.find(conjunct, Set.of("IN", "="));
        if (!sql.is(operator + 1, "(") || !sql.is(operator + 2, "SELECT") || sql.after(operator + 1) != conjunct.to()) {
            return null;
        }
        Column column = ownColumn(ColumnName.of(sql, new Span(conjunct.from(), operator)));
        Span query = sql.inside(operator + 1);
        if (column != null
                && picksThawedRows(column, requireNonNull(context.structure().blockAt(query.from())))) {
            return new JoinKeys(Filter.none(), null);
        }
        if (column == null || !isUseful(column) || !isHot(query)) {
            return null;
        }
        // The server rejects this if the subquery is correlated.
        String rows = "FROM (WITH _coldgate_keys (k) AS (" + sql.text(query)
                + ") SELECT k FROM _coldgate_keys) AS x WHERE x.k IS NOT NULL";
        return session.tryDescribe("SELECT 1 " + rows) == null ? null : read(column, null, query, "x.k", rows);
    }

    /** Whether the block gives the table's own key, of rows that are in MySQL by now. */
    private boolean picksThawedRows(Column column, QueryBlock block) {
        ColumnResolver.Origin picked =
                block.query().only() == null || block.items().size() != 1
                        ? null
                        : context.columns().originOf(block.items().get(0));
        return picked != null
                && thawed.contains(picked.table())
                && context.archive(picked.table()).equals(archive)
                && picked.column().equals(column)
                && archive.layout().key().equals(List.of(column));
    }

    private @Nullable Column ownColumn(@Nullable ColumnName name) {
        ColumnResolver.Origin origin = name == null ? null : context.columns().resolve(name);
        return origin != null && origin.table().equals(table) && origin.filterable() ? origin.column() : null;
    }

    /** Equalities without which a row of the table adds nothing to the result. */
    private List<Link> links() {
        QueryBlock block = table.block();
        List<Span> conjuncts = new ArrayList<>(sql.conjuncts(block.clause(Clause.WHERE)));
        List.copyOf(conjuncts).forEach(conjunct -> conjuncts.addAll(withinExists(conjunct)));
        List<Link> links = new ArrayList<>();
        for (TableRef joined : block.tables()) {
            if (joined.equals(table) || !joined.leftJoined()) {
                conjuncts.addAll(sql.conjuncts(joined.on()));
                for (String shared : block.tables().size() == 2 ? joined.using() : List.<String>of()) {
                    TableRef other = block.tables().get(1 - block.tables().indexOf(table));
                    Column column = archive.layout().column(shared);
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
                Stream.of(link(left, right), link(right, left))
                        .flatMap(Optional::stream)
                        .forEach(links::add);
            }
        }
        links.removeIf(link -> !isHot(link.hot().span())
                || link.hot().leftJoined()
                || !link.hot().block().joinsLeftToRight()
                || sql.isCall(link.hot().span().from()));
        return links;
    }

    /** The conditions that {@code EXISTS (SELECT ... WHERE ...)} cannot hold without. */
    private List<Span> withinExists(Span conjunct) {
        int start = conjunct.from();
        QueryBlock block =
                sql.is(start, "EXISTS") && sql.is(start + 2, "SELECT") && sql.after(start + 1) == conjunct.to()
                        ? context.structure().blockAt(start + 2)
                        : null;
        return block == null
                        || block.query().only() == null
                        || context.structure().aggregates(block)
                        || block.has(Clause.HAVING)
                ? List.of()
                : sql.conjuncts(block.clause(Clause.WHERE));
    }

    private Optional<Link> link(ColumnName ours, ColumnName theirs) {
        Column column = ownColumn(ours);
        QueryBlock start = context.structure().blockAt(theirs.span().from());
        if (column == null || start == null) {
            return Optional.empty();
        }
        String qualifier = theirs.qualifier();
        String key = sql.text(theirs.span());
        Stream<TableRef> holders = qualifier != null
                ? Stream.iterate(start, Objects::nonNull, QueryBlock::outer)
                        .flatMap(block -> block.tables().stream())
                        .filter(other -> context.columns().sameAlias(qualifier, other))
                : start.tables().stream()
                        .filter(other -> !start.hasOuterJoin()
                                && session.tryDescribe("SELECT " + key + " FROM " + sql.text(other.span())) != null);
        return holders.findFirst().map(other -> new Link(column, other, key));
    }

    private @Nullable JoinKeys read(Link link) {
        String from = "FROM " + sql.text(link.hot().span()) + " WHERE " + link.key() + " IS NOT NULL";
        List<Span> conjuncts = new ArrayList<>(sql.conjuncts(link.hot().block().clause(Clause.WHERE)));
        conjuncts.addAll(sql.conjuncts(link.hot().on()));
        // The server tells which conditions concern the hot table alone: it accepts those without the others.
        List<Span> own = conjuncts.stream()
                .filter(conjunct -> !sql.has(conjunct, Set.of("SELECT"))
                        && session.tryDescribe("SELECT 1 " + from + " AND (" + sql.text(conjunct) + ")") != null)
                .toList();
        return own.isEmpty() && !locking
                ? null
                : read(
                        link.column(),
                        link.hot(),
                        link.hot().span(),
                        link.key(),
                        from
                                + own.stream()
                                        .map(conjunct -> " AND (" + sql.text(conjunct) + ")")
                                        .collect(joining()));
    }

    /** Reads the values of {@code key} in {@code rows}, which is raw SQL from FROM to the end of WHERE. */
    private @Nullable JoinKeys read(Column column, @Nullable TableRef hot, Span source, String key, String rows) {
        Statement query = new Statement("SELECT " + key + " AS k " + rows, sql.dialect());
        if (query.has(query.all(), Keywords.CLOCK)) {
            session.stopClock();
        }
        int most = locking ? MAX_LOCKED_KEYS : MAX_KEYS;
        String from = locking
                ? "FROM ("
                        + LockingRewrite.everywhere(
                                new QueryStructure(query, context.structure().namesIgnoreCase()),
                                hot != null && changed.test(hot))
                        + ") AS locked"
                : rows;
        List<List<Constant>> keys =
                new ConstantEvaluator(session, sql).query(List.of(locking ? "k" : key), from + " LIMIT " + (most + 1));
        if (keys == null || keys.size() > most) {
            return null;
        }
        FilterBinder binder = new FilterBinder(archive::order, null);
        List<FilterBinder.Bound> matches = keys.stream()
                .map(row -> binder.compare(column, Comparison.EQUAL, row.get(0)))
                .toList();
        if (!matches.stream()
                .allMatch(match -> match.exact()
                        && (match.filter() instanceof Filter.In
                                || (locking && match.filter().equals(Filter.none()))))) {
            return null;
        }
        Filter filter =
                Filter.or(matches.stream().map(FilterBinder.Bound::filter).toList());
        boolean complete = matches.stream().allMatch(match -> match.filter() instanceof Filter.In);
        return new JoinKeys(filter, new JoinKeys.Source(column, hot, source, key, rows, complete));
    }
}
