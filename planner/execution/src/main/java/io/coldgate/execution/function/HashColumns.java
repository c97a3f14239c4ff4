package io.coldgate.execution.function;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.dynatrace.hash4j.hashing.Hashing;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.WithClause;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * {@code XX_HASH3_64} and {@code COLDGATE_ROW_HASH}. MySQL has neither, so it is asked for each call's arguments packed
 * into one column, and the gateway hashes them on their way to the client.
 */
final class HashColumns {
    static final Set<String> FUNCTIONS = Set.of("XX_HASH3_64", "COLDGATE_ROW_HASH");

    private static final String MARK = "_coldgate_hash";

    /** @param types null for XX_HASH3_64, whose arguments are all text */
    private record Hash(RawSql name, @Nullable List<ColumnType> types) {
        @Nullable
        Long hash(byte[] packed) {
            List<byte @Nullable []> arguments = new ArrayList<>();
            for (String part : new String(packed, US_ASCII).split(",", -1)) {
                arguments.add(part.equals("N") ? null : HexFormat.of().parseHex(part));
            }
            if (types != null) {
                return new RowHasher(types)
                        .hash(IntStream.range(0, types.size())
                                .mapToObj(i -> Values.parse(types.get(i), arguments.get(i)))
                                .toArray());
            }
            // As in StarRocks, each argument's hash seeds the next, and any NULL gives NULL.
            long seed = 0;
            for (byte[] argument : arguments) {
                if (argument == null) {
                    return null;
                }
                seed = Hashing.xxh3_64(seed).hashBytesToLong(argument);
            }
            return seed;
        }
    }

    private final StatementContext context;
    private final Map<String, Hash> calls = new HashMap<>();

    HashColumns(StatementContext context) {
        this.context = context;
    }

    /** Whether it is a plain call of one of Coldgate's functions. The server has the last word on any other form. */
    static boolean callsOneOf(Call call, Set<String> functions) {
        return functions.contains(call.builtinName())
                && !call.quoted()
                && call.aggregation() == null
                && call.window() == null;
    }

    /** Returns the statement with each call replaced. */
    Statement rewrite(Statement sql, boolean namesIgnoreCase) {
        List<Call> found = sql.root().all(Call.class).stream()
                .filter(call -> callsOneOf(call, FUNCTIONS))
                .toList();
        if (found.isEmpty()) {
            return sql;
        }
        QueryBlock block = new QueryStructure(sql, namesIgnoreCase).root().only();
        Edits edits = new Edits(sql);
        for (Call call : found) {
            if (block == null
                    || !(sql.parent(call) instanceof SelectItem item)
                    || !block.select().items().contains(item)
                    || !block.select().tail().isPlain()
                    || isKey(block.select(), item)) {
                throw Refusal.HASH_PLACE.of(call.builtinName());
            }
            List<Expression> arguments = call.arguments();
            if (arguments.isEmpty()) {
                throw Refusal.ARGUMENT.of(call.builtinName() + " needs at least one argument");
            }
            if (arguments.stream().anyMatch(HashColumns::isStar)) {
                throw Refusal.ARGUMENT.of(call.builtinName() + " needs its columns listed, not *");
            }
            List<ColumnType> types = call.is("XX_HASH3_64") ? null : typesOf(sql, block.select(), arguments);
            RawSql packed = IntStream.range(0, arguments.size())
                    .mapToObj(i -> RawSql.format(
                            "IFNULL(HEX(%s), 'N')",
                            bytesOf(sql.text(arguments.get(i)), types == null ? null : types.get(i))))
                    .collect(RawSql.joining(", ", "CAST(CONCAT_WS(',', ", ") AS BINARY)"));
            String mark = MARK + calls.size();
            calls.put(
                    mark,
                    new Hash(
                            item.alias() == null
                                    ? sql.typed(call)
                                    : sql.dialect().encode(item.alias()),
                            types));
            edits.replace(item, RawSql.format("%s AS %s", packed, mark));
        }
        return edits.apply();
    }

    /** The grammar has no {@code t.*} among arguments, so a list that holds one is opaque. */
    private static boolean isStar(Expression argument) {
        return argument instanceof Star
                || (argument instanceof Opaque && argument.children().stream().anyMatch(Star.class::isInstance));
    }

    /** MySQL would sort, group or filter by the packed arguments and not by their hash. */
    private static boolean isKey(Select select, SelectItem item) {
        List<Expression> keys = Stream.concat(select.groupBy().stream(), select.orderBy().stream())
                .map(OrderKey::expression)
                .toList();
        boolean starred = select.items().stream().anyMatch(entry -> entry.expression() instanceof Star);
        int position = select.items().indexOf(item) + 1;
        return keys.stream().mapToInt(NameBinder::position).anyMatch(key -> starred ? key > 0 : key == position)
                || Stream.concat(keys.stream(), Stream.ofNullable(select.having()))
                        .flatMap(clause -> clause.all(ColumnRef.class).stream())
                        .anyMatch(name -> name.name().equalsIgnoreCase(item.alias()));
    }

    private List<ColumnType> typesOf(Statement sql, Select select, List<Expression> arguments) {
        RawSql with = sql.root().own(WithClause.class).stream().map(sql::text).collect(RawSql.joining(" "));
        RawSql from = select.from() == null ? RawSql.EMPTY : RawSql.format(" FROM %s", sql.text(select.from()));
        List<ResultColumn> columns = context.describe(
                arguments.stream().map(sql::text).collect(RawSql.joining(", ", with.concat(" SELECT "), from)));
        return IntStream.range(0, arguments.size())
                .mapToObj(i -> {
                    Parameter bound = arguments.get(i) instanceof Placeholder placeholder
                            ? context.parameter(placeholder.index())
                            : null;
                    TypeFamily family = bound == null ? columns.get(i).family() : FieldType.family(bound.type());
                    return ColumnType.of(
                            switch (family) {
                                case INTEGER, BIT, YEAR ->
                                    (bound == null ? columns.get(i).has(ResultColumn.UNSIGNED) : bound.unsigned())
                                                    || family != TypeFamily.INTEGER
                                            ? "bit(64)"
                                            : "bigint";
                                case DECIMAL -> "decimal(103,38)";
                                case FLOAT, DOUBLE, DATE, DATETIME, TIMESTAMP, TIME ->
                                    family.name().toLowerCase(Locale.ROOT);
                                default -> "blob";
                            });
                })
                .toList();
    }

    private static RawSql bytesOf(RawSql expression, @Nullable ColumnType type) {
        if (type != null && type.family() != TypeFamily.BINARY) {
            return RawSql.format("CAST(" + Values.readExpression(type, "(%1$s)") + " AS BINARY)", expression);
        }
        // The archive holds latin1 as UTF-8 and other text as it is. StarRocks knows only UTF-8.
        String converted = type == null ? "CHARSET(%1$s) <> 'binary'" : "CHARSET(%1$s) = 'latin1'";
        return RawSql.format(
                "IF(" + converted + ", CAST(CONVERT(%1$s USING utf8mb4) AS BINARY), CAST(%1$s AS BINARY))", expression);
    }

    /** Puts the hashes in place of the packed arguments. */
    ResultSink into(ResultSink client) {
        return calls.isEmpty()
                ? client
                : new ResultSink.Forwarding(client) {
                    private final Map<Integer, Hash> positions = new HashMap<>();

                    @Override
                    public void columns(List<ResultColumn> columns) {
                        List<ResultColumn> shown = new ArrayList<>(columns);
                        for (int i = 0; i < columns.size(); i++) {
                            Hash call = calls.get(columns.get(i).names().get(4).chars());
                            if (call != null) {
                                positions.put(i, call);
                                shown.set(
                                        i,
                                        new ResultColumn(
                                                ResultColumn.namesOfExpression(call.name()),
                                                ResultColumn.BINARY_CHARSET,
                                                20,
                                                FieldType.LONGLONG,
                                                0,
                                                0));
                            }
                        }
                        super.columns(shown);
                    }

                    @Override
                    public void row(byte[] @Nullable [] cells) {
                        positions.forEach((i, call) -> {
                            byte[] packed = cells[i];
                            Long hash = packed == null ? null : call.hash(packed);
                            cells[i] = hash == null
                                    ? null
                                    : context.binary()
                                            ? ByteBuffer.allocate(8)
                                                    .order(ByteOrder.LITTLE_ENDIAN)
                                                    .putLong(hash)
                                                    .array()
                                            : hash.toString().getBytes(US_ASCII);
                        });
                        super.row(cells);
                    }

                    @Override
                    public void end(Completion completion) {
                        context.requireNothingCut(completion);
                        super.end(completion);
                    }
                };
    }
}
