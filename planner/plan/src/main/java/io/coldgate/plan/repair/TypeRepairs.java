package io.coldgate.plan.repair;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.repair.ValueUsage.Kind;
import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.Select;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * Makes up for what {@code UNION} does to types. It turns ENUM and SET into plain strings, which sort and count
 * differently, and drops ZEROFILL, NOT NULL and MariaDB's mark on JSON. Each use of such a column is left alone if the
 * change does not affect it, rewritten if it does, and refused if that is not known.
 */
public final class TypeRepairs {
    private final QueryContext context;
    private final Statement sql;
    private final Edits edits;
    private final EnumRepairs enums;
    private final EnumGroupOrder groupOrders;
    private final JsonRepairs json;
    private final Set<Column> instants = new HashSet<>();

    public TypeRepairs(QueryContext context, Edits edits) {
        this.context = context;
        this.sql = context.sql();
        this.edits = edits;
        this.enums = new EnumRepairs(context, edits);
        this.groupOrders = new EnumGroupOrder(context, edits);
        this.json = new JsonRepairs(context, edits);
    }

    /** Rewrites each use of an archived column, except those that another rewrite has {@code removed}. */
    public void apply(Predicate<Node> removed) {
        context.columns().uses(sql.root()).forEach((name, origin) -> {
            if (!removed.test(name)) {
                repair(name, origin);
            }
        });
        sql.root().all(ColumnRef.class).stream().filter(removed.negate()).forEach(this::repairUnited);
        new BinaryJsonValues(context, edits).repair();
        PushedConditions conditions = new PushedConditions(context, enums);
        for (QueryBlock block : context.structure().blocks()) {
            enums.repairPositions(block);
            groupOrders.sortGroups(block);
            new ImplicitComparisons(context, block).check();
            conditions.check(block);
            new RowNumbers(context).check(block);
            new UnitedBinaries(context).check(block);
        }
        sql.root().all(Call.class).stream()
                .filter(call -> call.is("GROUP_CONCAT", "JSON_ARRAYAGG"))
                .forEach(groupOrders::sortConcatenation);
    }

    /** Adds the clauses that {@link #apply} found to be missing. Call it last, as a replacement would swallow them. */
    public void finish() {
        groupOrders.finish();
    }

    /** The TIMESTAMP columns whose place in time matters, and not just how they print. */
    public Set<Column> instants() {
        return instants;
    }

    private void repair(ColumnRef name, Origin origin) {
        Column column = origin.column();
        ColumnType type = column.type();
        Call defaultCall = sql.callAround(name, "DEFAULT");
        if (defaultCall != null) {
            edits.replace(defaultCall, DefaultCalls.of(context, origin));
        }
        Expression value = defaultCall == null ? name : defaultCall;
        if (origin.isListed()) {
            enums.repair(value, origin);
        } else if (type.zerofill()) {
            repairZerofill(value, column);
        } else if (type.family() == TypeFamily.TIMESTAMP && isReadAsInstant(value)) {
            instants.add(column);
        } else if (defaultCall == null && JsonRepairs.mayBeJson(type, sql.dialect())) {
            json.repair(name, origin);
        } else if (defaultCall == null && !column.nullable() && isDate(type.family())) {
            repairNullTest(name, () -> true);
        }
    }

    /** The client's own UNION keeps NOT NULL and the mark on JSON if all its branches have them, which the server can tell. */
    private void repairUnited(ColumnRef name) {
        if (context.columns().resolve(name) != null || !(context.names().bind(name) instanceof TableColumn united)) {
            return;
        }
        for (ColumnSources.Source source : new ColumnSources(context).of(name)) {
            Column column = source.united() ? source.archived() : null;
            if (column == null) {
                continue;
            }
            if (column.type().family() == TypeFamily.TIMESTAMP && isReadAsInstant(name)) {
                instants.add(column);
            } else if (JsonRepairs.mayBeJson(column.type(), sql.dialect())) {
                json.repairUnited(name, united, column);
            } else if (!column.nullable() && isDate(column.type().family())) {
                repairNullTest(name, () -> isNotNullDate(united));
            }
        }
    }

    private boolean isNotNullDate(TableColumn united) {
        List<ResultColumn> described =
                context.session().tryDescribe(ProbeQueries.withCtes(sql, ProbeQueries.selecting(sql, united)));
        if (described == null) {
            throw Refusal.SYNTAX.of(united.name() + " IS NULL");
        }
        return described.get(0).has(ResultColumn.NOT_NULL)
                && isDate(described.get(0).family());
    }

    private static boolean isDate(TypeFamily family) {
        return family == TypeFamily.DATE || family == TypeFamily.DATETIME;
    }

    private void repairZerofill(Expression value, Column column) {
        // HEX takes a number as a number, and anything else as a string.
        Kind kind = sql.callAround(value, "HEX") != null
                ? Kind.NUMBER
                : ValueUsage.of(context.structure(), value).kind();
        if (kind == Kind.STRING && column.type().family() == TypeFamily.INTEGER) {
            String width = column.type().declared().replaceAll("\\D", "");
            edits.replace(
                    value, RawSql.format("LPAD(%1$s, GREATEST(%2$s, LENGTH(%1$s)), '0')", edits.render(value), width));
        } else if (Set.of(Kind.STRING, Kind.JSON_VALUE, Kind.EXTREME, Kind.UNKNOWN)
                .contains(kind)) {
            throw Refusal.TYPE_USE.of("ZEROFILL", column.name(), "write " + column.name() + " + 0 for its number");
        }
    }

    private boolean isReadAsInstant(Expression value) {
        Kind kind = ValueUsage.of(context.structure(), value).kind();
        Node reader = sql.ancestors(value)
                .filter(node -> node instanceof Call || node instanceof Cast || node instanceof Query)
                .findFirst()
                .orElse(null);
        return kind == Kind.SORTED
                || kind == Kind.GROUPED
                || reader instanceof Opaque
                || (reader instanceof Call call && call.is("UNIX_TIMESTAMP"));
    }

    /** IS NULL finds the zero date of a NOT NULL column, where it is a conjunct of WHERE. On MariaDB it does under OR too. */
    private void repairNullTest(ColumnRef date, BooleanSupplier notNull) {
        Expression where =
                requireNonNull(context.structure().blockOf(date)).select().where();
        if (where == null || !where.contains(date) || !(sql.parent(sql.wrapped(date)) instanceof Expression test)) {
            return;
        }
        boolean isNull = (test instanceof Is is && !is.negated() && is.value() == Literal.Kind.NULL)
                || (test instanceof Call call && call.is("ISNULL"));
        if (!isNull) {
            return;
        }
        Node user = sql.parent(sql.wrapped(test));
        while (user instanceof Logical logical
                && (logical.operator() == Operator.AND
                        || (logical.operator() == Operator.OR
                                && sql.dialect().version().mariaDb()))) {
            user = sql.parent(sql.wrapped(logical));
        }
        if (user instanceof Opaque opaque) {
            throw Refusal.SYNTAX.of(opaque.near());
        }
        if (user instanceof Select && notNull.getAsBoolean()) {
            edits.replace(test, RawSql.format("(%1$s IS NULL OR %1$s + 0 = 0)", sql.text(date)));
        }
    }
}
