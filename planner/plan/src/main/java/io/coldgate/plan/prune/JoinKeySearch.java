package io.coldgate.plan.prune;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.rewrite.LockingRewrite;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Exists;
import io.coldgate.sql.tree.Expression.InSubquery;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SetOperation;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import io.coldgate.sql.tree.TableExpression.TableFunction;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks for {@link JoinKeys} in a block's joins and subqueries. */
final class JoinKeySearch {
    private static final int MAX_KEYS = 1000;
    private static final int MAX_LOCKED_KEYS = 100_000;

    /**
     * An equality between a column of the archived table and one of a hot table.
     *
     * @param key SQL for the hot table's column
     */
    private record Link(Column column, TableRef hot, RawSql key) {}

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
        if (!table.block().joinsLeftToRight()
                || !session.state().ordinaryMode()
                || context.volatility().isVolatile()) {
            return null;
        }
        return Stream.concat(
                        links().stream().filter(link -> isUseful(link.column())).map(this::read),
                        table.block().select().conjuncts().stream().map(this::ofSubquery))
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
    private boolean isHot(Node part) {
        return !part.has(LimitClause.class)
                && context.structure()
                        .tables()
                        .filter(used -> part.contains(used.node()))
                        .allMatch(used -> used.query() != null
                                ? locking && used.node() instanceof DerivedTable derived && !derived.lateral()
                                : !context.archives().containsKey(used) || thawed.contains(used));
    }

    /** For {@code column IN (SELECT ...)} or {@code column = (SELECT ...)}. */
    private @Nullable JoinKeys ofSubquery(Expression conjunct) {
        if (conjunct instanceof InSubquery in && !in.negated()) {
            return ofSubquery(ownColumn(in.subject()), in.subquery());
        }
        return conjunct instanceof Binary equality
                        && equality.operator() == Operator.EQUAL
                        && equality.right() instanceof Subquery subquery
                ? ofSubquery(ownColumn(equality.left()), subquery)
                : null;
    }

    private @Nullable JoinKeys ofSubquery(@Nullable Column column, Subquery subquery) {
        if (column == null || !(subquery.query() instanceof Select || subquery.query() instanceof SetOperation)) {
            return null;
        }
        if (picksThawedRows(column, context.structure().queryOf(subquery).only())) {
            return new JoinKeys(Filter.none(), null);
        }
        if (!isUseful(column) || !isHot(subquery)) {
            return null;
        }
        // The server rejects this if the subquery is correlated.
        RawSql rows = RawSql.format(
                "FROM (WITH _coldgate_keys (k) AS %s SELECT k FROM _coldgate_keys) AS x WHERE x.k IS NOT NULL",
                sql.text(subquery));
        return session.tryDescribe(RawSql.format("SELECT 1 %s", rows)) == null
                ? null
                : read(column, null, subquery, RawSql.of("x.k"), rows);
    }

    /** Whether the block gives the table's own key, of rows that are in MySQL by now. */
    private boolean picksThawedRows(Column column, @Nullable QueryBlock block) {
        ColumnResolver.Origin picked = block == null || block.select().items().size() != 1
                ? null
                : context.columns().resolve(block.select().items().get(0).expression());
        return picked != null
                && thawed.contains(picked.table())
                && context.archive(picked.table()).equals(archive)
                && picked.column().equals(column)
                && archive.layout().key().equals(List.of(column));
    }

    private @Nullable Column ownColumn(Expression expression) {
        ColumnResolver.Origin origin = context.columns().resolve(expression);
        return origin != null && origin.table().equals(table) && origin.filterable() ? origin.column() : null;
    }

    /** Equalities without which a row of the table adds nothing to the result. */
    private List<Link> links() {
        QueryBlock block = table.block();
        List<Expression> conjuncts = new ArrayList<>(block.select().conjuncts());
        block.select().conjuncts().forEach(conjunct -> conjuncts.addAll(withinExists(conjunct)));
        List<Link> links = new ArrayList<>();
        for (TableRef joined : block.tables()) {
            if (joined.equals(table) || !joined.leftJoined()) {
                conjuncts.addAll(joined.onConjuncts());
                for (String shared : block.tables().size() == 2 ? joined.using() : List.<String>of()) {
                    TableRef other = block.tables().get(1 - block.tables().indexOf(table));
                    Column column = archive.layout().column(shared);
                    if (column != null) {
                        links.add(new Link(
                                column,
                                other,
                                RawSql.format(
                                        "%s.%s",
                                        sql.dialect().name(other.alias()),
                                        sql.dialect().name(shared))));
                    }
                }
            }
        }
        for (Expression conjunct : conjuncts) {
            if (conjunct instanceof Binary equality && equality.operator() == Operator.EQUAL) {
                link(equality.left(), equality.right()).ifPresent(links::add);
                link(equality.right(), equality.left()).ifPresent(links::add);
            }
        }
        links.removeIf(link -> !isHot(link.hot().node())
                || link.hot().leftJoined()
                || !link.hot().block().joinsLeftToRight()
                || link.hot().node() instanceof TableFunction);
        return links;
    }

    /** The conditions that {@code EXISTS (SELECT ... WHERE ...)} cannot hold without. */
    private List<Expression> withinExists(Expression conjunct) {
        return conjunct instanceof Exists exists
                        && exists.subquery().query() instanceof Select select
                        && !requireNonNull(context.structure().blockOf(select)).aggregates()
                        && select.having() == null
                ? select.conjuncts()
                : List.of();
    }

    private Optional<Link> link(Expression ours, Expression theirs) {
        Column column = ownColumn(ours);
        return column != null
                        && theirs.unwrapped() instanceof ColumnRef name
                        && context.names().bind(name) instanceof TableColumn key
                ? Optional.of(new Link(column, key.table(), sql.text(name)))
                : Optional.empty();
    }

    private @Nullable JoinKeys read(Link link) {
        TableRef hot = link.hot();
        RawSql from = RawSql.format("FROM %s WHERE %s IS NOT NULL", sql.text(hot.node()), link.key());
        Map<Span, RawSql> candidates = new LinkedHashMap<>();
        Stream.concat(hot.block().select().conjuncts().stream(), hot.onConjuncts().stream())
                .filter(conjunct -> !conjunct.has(Subquery.class))
                .forEach(conjunct -> candidates.put(conjunct.span(), sql.text(conjunct)));
        if (!locking) {
            // Those of outer blocks too, such as the WHERE over a view.
            context.plan().conditionsOn(hot).forEach(candidates::putIfAbsent);
        }
        // The server tells which conditions concern the hot table alone: it accepts those without the others.
        RawSql conditions = candidates.values().stream()
                .map(condition -> RawSql.format(" AND (%s)", condition))
                .filter(condition -> session.tryDescribe(RawSql.format("SELECT 1 %s%s", from, condition)) != null)
                .collect(RawSql.joining());
        return conditions.isEmpty() && !locking
                ? null
                : read(link.column(), hot, hot.node(), link.key(), from.concat(conditions));
    }

    /** Reads the values of {@code key} in {@code rows}, which is SQL from FROM to the end of WHERE. */
    private @Nullable JoinKeys read(Column column, @Nullable TableRef hot, Node source, RawSql key, RawSql rows) {
        Statement query = new Statement(RawSql.format("SELECT %s AS k %s", key, rows), sql.dialect());
        if (FunctionRegistry.calls(query.root(), Volatility.CLOCK)) {
            session.stopClock();
        }
        int most = locking ? MAX_LOCKED_KEYS : MAX_KEYS;
        RawSql from = locking
                ? RawSql.format(
                        "FROM (%s) AS locked",
                        LockingRewrite.everywhere(
                                new QueryStructure(query, context.structure().namesIgnoreCase()),
                                hot != null && changed.test(hot)))
                : rows;
        List<List<Constant>> keys = new ConstantEvaluator(session, sql)
                .query(List.of(locking ? RawSql.of("k") : key), RawSql.format("%s LIMIT %s", from, most + 1));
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
