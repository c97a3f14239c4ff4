package io.coldgate.plan.repair;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.plan.repair.ValueUsage.Kind;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.EnumPropagation;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes up for what {@code UNION} does to types. It turns ENUM and SET into plain strings, which sort and count
 * differently, and drops ZEROFILL, NOT NULL and MariaDB's mark on JSON. Each use of such a column is left alone if it
 * cannot tell, rewritten if it can, and refused if that is not known.
 */
public final class TypeRepairs {
    private final QueryContext context;
    private final Statement sql;
    private final Edits edits;
    private final Set<Column> instants = new HashSet<>();
    private final EnumGroupOrder groupOrders;
    private final OperandTypes types;

    public TypeRepairs(QueryContext context, Edits edits) {
        this.context = context;
        this.sql = context.sql();
        this.edits = edits;
        this.types = new OperandTypes(context);
        this.groupOrders = new EnumGroupOrder(context, edits, this::numberOf);
    }

    /** Rewrites each use of an archived column, except at the tokens that are {@code gone} by another rewrite. */
    public void apply(IntPredicate gone) {
        context.columns().uses(sql.all()).forEach((name, origin) -> {
            if (!gone.test(name.span().from())) {
                repair(name, origin);
            }
        });
        for (QueryBlock block : context.structure().blocks()) {
            Stream.of(block.clause(Clause.ORDER), block.query().outerOrder())
                    .flatMap(order -> sql.list(order).stream())
                    .forEach(key -> repairPosition(block, sql.unwrapped(sql.withoutDirection(key))));
            groupOrders.sortGroups(block);
            new ImplicitComparisons(context, block).check();
        }
        sql.all()
                .indexes()
                .filter(i -> sql.get(i).in(Set.of("GROUP_CONCAT", "JSON_ARRAYAGG")) && sql.isCall(i))
                .forEach(i -> groupOrders.sortConcatenation(sql.inside(i + 1)));
    }

    /** The TIMESTAMP columns whose place in time matters, and not just how they print. */
    public Set<Column> instants() {
        return instants;
    }

    private void repair(ColumnName name, ColumnResolver.Origin origin) {
        Span call = DefaultCalls.callAround(sql, name.span());
        Span span = call == null ? name.span() : call;
        if (call != null) {
            edits.replace(call, DefaultCalls.of(context, origin));
        }
        Column column = origin.column();
        ColumnType type = column.type();
        if (call == null && mayBeJson(type, sql.dialect())) {
            repairJson(span, origin);
            return;
        }
        if (type.members().isEmpty() && !type.zerofill() && !type.family().hasDate()) {
            return;
        }
        ValueUsage usage = usage(span);
        Kind kind = usage.kind();
        String value = edits.render(span);
        if (type.family() == TypeFamily.SET && call == null && sql.is(sql.enclosing(span.from()) - 1, "FIND_IN_SET")) {
            repairSearch(span, origin);
        }
        if (!type.members().isEmpty()) {
            Span extreme = EnumMinMax.callAround(sql, span);
            if (extreme != null) {
                repairExtreme(extreme, origin);
            } else if (kind == Kind.SORTED ? !sortsByLabel(span, origin) : isUsedAsNumber(column, span, usage)) {
                EnumMinMax.requireStored(context, origin, span, usage);
                String number = number(column, kind == Kind.SORTED && call == null ? sorted(name) : value);
                // To GREATEST it is a double without decimals.
                edits.replace(span, kind == Kind.EXTREME ? "ROUND(" + number + " + 0e0)" : number);
            }
        } else if (type.zerofill()
                && kind == Kind.STRING
                && type.family() == TypeFamily.INTEGER
                && !sql.is(span.from() - 2, "HEX")) {
            String width = type.declared().replaceAll("\\D", "");
            edits.replace(span, "LPAD(%1$s, GREATEST(%2$s, LENGTH(%1$s)), '0')".formatted(value, width));
        } else if (type.zerofill()
                && Set.of(Kind.STRING, Kind.JSON_VALUE, Kind.EXTREME, Kind.UNKNOWN)
                        .contains(kind)
                && !sql.is(span.from() - 2, "HEX")) {
            throw refusal(column);
        } else if (type.family() == TypeFamily.TIMESTAMP
                && (kind == Kind.SORTED
                        || kind == Kind.GROUPED
                        || sql.is(sql.enclosing(span.from()) - 1, "UNIX_TIMESTAMP"))) {
            instants.add(column);
        } else if (type.family().hasDate()
                && type.family() != TypeFamily.TIMESTAMP
                && !column.nullable()
                && call == null
                && sql.is(span.to(), "IS")
                && sql.is(span.to() + 1, "NULL")
                && inWhere(span)) {
            // In WHERE, IS NULL finds the zero date of a NOT NULL column.
            edits.replace(
                    new Span(span.from(), span.to() + 2), "(%1$s IS NULL OR %1$s + 0 = 0)".formatted(sql.text(span)));
        }
    }

    /** MIN and MAX give a label, which is an ENUM or SET again once the server has put a group in a temporary table. */
    private void repairExtreme(Span call, ColumnResolver.Origin origin) {
        QueryBlock block = requireNonNull(context.structure().blockAt(call.from()));
        if (!block.has(Clause.GROUP)) {
            return;
        }
        ValueUsage usage = usage(call);
        if (usage.kind() == Kind.SORTED || isUsedAsNumber(origin.column(), call, usage)) {
            EnumMinMax.requireStored(context, origin.extremeIn(block), call, usage);
            edits.replace(call, number(origin.column(), edits.render(call)));
        }
    }

    private ValueUsage usage(Span value) {
        return ValueUsage.of(context, value);
    }

    private boolean isUsedAsNumber(Column column, Span span, ValueUsage usage) {
        return switch (usage.kind()) {
            case NUMBER -> true;
            case COMPARED -> comparesAsNumber(column, usage.other());
            case COMPARED_BY_PLAN -> {
                if (comparesAsNumber(column, usage.other())) {
                    throw refusal(column);
                }
                yield false;
            }
            case EXTREME -> sql.dialect().version().mariaDb() && isExtremeOfNumbers(column, span, usage);
            case UNKNOWN -> throw refusal(column);
            default -> false;
        };
    }

    /** MariaDB's GREATEST and LEAST take numbers beside a number, and also when a number is asked of their result. */
    private boolean isExtremeOfNumbers(Column column, Span span, ValueUsage usage) {
        if (comparesAsNumber(column, usage.other())) {
            return true;
        }
        int open = sql.enclosing(span.from());
        Span call = new Span(open - 1, sql.after(open));
        if (!sql.isCall(open - 1) || isUsedAsNumber(column, call, usage(call))) {
            throw refusal(column);
        }
        return false;
    }

    /**
     * FIND_IN_SET gives the place among all of a SET's members, and not among those in the value. MariaDB does so only
     * for a constant, and neither server through a view or derived table that it merges.
     */
    private void repairSearch(Span set, ColumnResolver.Origin origin) {
        Column column = origin.column();
        List<Span> arguments = sql.list(sql.inside(sql.enclosing(set.from())));
        Span wanted = arguments.get(0);
        QueryBlock home = origin.table().block();
        boolean merged = !home.span().contains(set.from())
                && !(home.has(Clause.LIMIT)
                        || home.distinct()
                        || context.structure().aggregates(home));
        boolean varies = context.isVolatile(wanted) || wanted.indexes().anyMatch(i -> ColumnName.at(sql, i) != null);
        if (!merged
                && !(varies && sql.dialect().version().mariaDb())
                && sql.unwrapped(arguments.get(1)).equals(set)
                && column.type().membersKnown()) {
            if (context.isVolatile(wanted) || sql.has(wanted, Set.of("SELECT"))) {
                throw refusal(column);
            }
            String members = Values.literal(
                    column.type(), String.join(",", column.type().members()).getBytes(UTF_8), ZoneOffset.UTC);
            edits.replace(
                    set, "IF(FIND_IN_SET(%s, %2$s), %3$s, %2$s)".formatted(sql.text(wanted), sql.text(set), members));
        }
    }

    private boolean sortsByLabel(Span key, ColumnResolver.Origin origin) {
        QueryBlock block = requireNonNull(context.structure().blockAt(key.from()));
        return !block.equals(origin.extremeOf())
                && EnumPropagation.leavesLabel(sql, block, origin)
                && !context.columns().insideAggregate(key.from());
    }

    private boolean inWhere(Span span) {
        QueryBlock block = requireNonNull(context.structure().blockAt(span.from()));
        return block.clause(Clause.WHERE).contains(span.from()) && !sql.is(span.from() - 1, "NOT");
    }

    /** Inside an expression a name no longer means the select list's entry, so that entry is written out. */
    private String sorted(ColumnName key) {
        QueryBlock.Item item = context.columns().sortedItem(key);
        QueryBlock block = requireNonNull(context.structure().blockAt(key.span().from()));
        if (item == null || !block.clause(Clause.ORDER).contains(key.span().from())) {
            return sql.text(key.span());
        }
        Span expression = item.expression();
        return context.columns().isStar(item)
                ? sql.text(new Span(expression.from(), expression.to() - 1)) + sql.text(key.span())
                : sql.text(expression);
    }

    /** MariaDB's JSON is this type with a check. */
    public static boolean mayBeJson(ColumnType type, Dialect dialect) {
        return dialect.version().mariaDb()
                && type.declared().equals("longtext")
                && "utf8mb4_bin".equals(type.collation());
    }

    /** A document that may end up inside another is marked as JSON again. JSON_QUERY keeps its text, but drops a scalar. */
    private void repairJson(Span span, ColumnResolver.Origin origin) {
        QueryBlock block = requireNonNull(context.structure().blockAt(span.from()));
        Kind kind = usage(span).kind();
        boolean selected =
                block.items().stream().anyMatch(item -> item.expression().equals(span))
                        && (block.outer() == null || !block.query().users().isEmpty());
        if ((kind != Kind.JSON_VALUE && kind != Kind.KEPT) || selected || !ValueUsage.buildsJson(sql)) {
            return;
        }
        TableName table = context.archive(origin.table()).name();
        boolean isJson = context.planning().dictionary().hasJsonCheck(table, origin.column());
        if (isJson && sql.get(span.from() - 2).in(Set.of("MIN", "MAX"))) {
            throw Refusal.TYPE_USE.of(
                    "JSON", origin.column().name(), "take MIN or MAX in a statement that builds no JSON");
        }
        if (isJson) {
            edits.replace(span, "COALESCE(JSON_QUERY(%1$s, '$'), JSON_EXTRACT(%1$s, '$'))".formatted(sql.text(span)));
        }
    }

    private boolean comparesAsNumber(Column column, List<Span> operands) {
        Set<Boolean> numeric = new HashSet<>();
        for (Span operand : operands) {
            if (!(operand.size() == 1 && sql.is(operand.from(), "NULL"))) {
                numeric.add(OperandTypes.isNumber(types.of(operand).orElseThrow(() -> refusal(column))));
            }
        }
        if (numeric.size() > 1) {
            throw refusal(column);
        }
        return numeric.contains(true);
    }

    private void repairPosition(QueryBlock block, Span key) {
        if (key.size() == 1
                && sql.get(key.from()).kind() == Token.Kind.PARAMETER
                && (block.items().stream().anyMatch(context.columns()::isStar)
                        || isListed(context.columns()
                                .uses(block.clause(Clause.SELECT))
                                .values()))) {
            throw Refusal.SYNTAX.of("ORDER BY ?");
        }
        if (key.size() != 1 || !sql.get(key.from()).isInteger()) {
            return;
        }
        QueryBlock.Item item = context.columns().itemAt(block, key);
        boolean inside = block.clause(Clause.ORDER).contains(key.from());
        if (item != null) {
            ColumnResolver.Origin origin = context.columns().originOrExtreme(item);
            if (origin != null && origin.isListed() && !sortsByLabel(key, origin)) {
                EnumMinMax.requireStored(context, origin, key, new ValueUsage(Kind.SORTED, List.of()));
                String outputName = item.alias() != null
                        ? sql.dialect().name(item.alias())
                        : sql.get(sql.unwrapped(item.expression()).to() - 1).text();
                edits.replace(key, number(origin.column(), inside ? sql.text(item.expression()) : outputName));
            }
            return;
        }
        // Behind a star, the server can say what the position holds.
        List<ResultColumn> columns = types.describe(sql.text(block.clause(Clause.SELECT)), block);
        ResultColumn held = columns == null
                ? null
                : columns.get(Integer.parseInt(sql.get(key.from()).text()) - 1);
        boolean extremes = block.items().stream()
                .map(context.columns()::originOrExtreme)
                .anyMatch(origin -> origin != null && block.equals(origin.extremeOf()));
        if (held != null
                && !held.has(ResultColumn.ENUM)
                && !held.has(ResultColumn.SET)
                && (held.stored() || !extremes)) {
            return;
        }
        if (held == null || !inside || !held.stored()) {
            throw Refusal.SYNTAX.of("ORDER BY " + sql.text(key));
        }
        String table = sql.dialect().fromRaw(held.names().get(2));
        String column = sql.dialect().fromRaw(held.names().get(5));
        ColumnResolver.Origin origin = context.columns().resolve(new ColumnName(key, table, column));
        if (origin != null) {
            edits.replace(
                    key,
                    number(
                            origin.column(),
                            sql.dialect().name(table) + "." + sql.dialect().name(column)));
        }
    }

    private static boolean isListed(Collection<ColumnResolver.Origin> origins) {
        return origins.stream().anyMatch(ColumnResolver.Origin::isListed);
    }

    /** The number of the ENUM or SET column that the expression is, or null if it is none. */
    private @Nullable String numberOf(Span expression) {
        ColumnName name = ColumnName.of(sql, expression);
        ColumnResolver.Origin origin =
                name == null || name.isStar(sql) ? null : context.columns().resolve(name);
        return origin != null && origin.isListed() ? number(origin.column(), sql.text(expression)) : null;
    }

    /** Adds the clauses that {@link #apply} found to be missing. Call it last, as a replacement would swallow them. */
    public void finish() {
        groupOrders.finish();
    }

    /** The number that an ENUM or SET stands for: an integer on MariaDB, and a double on MySQL. */
    private String number(Column column, String value) {
        ColumnType type = column.type();
        if (!type.membersKnown()) {
            throw refusal(column);
        }
        List<String> labels = type.members().stream()
                .map(member -> Values.literal(type, member.getBytes(UTF_8), ZoneOffset.UTC))
                .toList();
        String number = type.family() == TypeFamily.ENUM
                ? "FIELD(" + value + ", " + String.join(", ", labels) + ")"
                : IntStream.range(0, labels.size())
                        .mapToObj(i -> "(FIND_IN_SET(" + labels.get(i) + ", " + value + ") > 0) << " + i)
                        .collect(joining(" | ", "(", ")"));
        return "(" + number + " + IF(" + value + " IS NULL, NULL, "
                + (sql.dialect().version().mariaDb() ? "0" : "0e0") + "))";
    }

    static SqlError refusal(Column column) {
        ColumnType type = column.type();
        String name = column.name();
        return type.zerofill()
                ? Refusal.TYPE_USE.of("ZEROFILL", name, "write " + name + " + 0 for its number")
                : Refusal.TYPE_USE.of(
                        type.family(),
                        name,
                        "write CONCAT(" + name + ") for its label"
                                + (type.membersKnown() ? " or " + name + " + 0 for its number" : ""));
    }
}
