package io.coldgate.execution.function;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import com.dynatrace.hash4j.hashing.Hashing;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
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
    private record Call(String name, @Nullable List<ColumnType> types) {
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
    private final Map<String, Call> calls = new HashMap<>();

    HashColumns(StatementContext context) {
        this.context = context;
    }

    /** Returns the statement with each call replaced. */
    Statement rewrite(Statement sql, boolean namesIgnoreCase) {
        int[] starts = sql.all()
                .indexes()
                .filter(i -> sql.isCall(i) && sql.get(i).in(FUNCTIONS))
                .toArray();
        if (starts.length == 0) {
            return sql;
        }
        QueryBlock block = new QueryStructure(sql, namesIgnoreCase).root().only();
        Edits edits = new Edits(sql);
        for (int start : starts) {
            Span call = new Span(start, sql.after(start + 1));
            QueryBlock.Item item = block == null
                    ? null
                    : block.items().stream()
                            .filter(entry -> entry.expression().equals(call))
                            .findFirst()
                            .orElse(null);
            if (block == null || item == null || block.has(QueryBlock.Clause.OTHER) || isKey(sql, block, item)) {
                throw Refusal.HASH_PLACE.of(sql.get(start).keyword());
            }
            List<Span> arguments = sql.list(sql.inside(start + 1));
            if (arguments.isEmpty()) {
                throw Refusal.ARGUMENT.of(sql.get(start).keyword() + " needs at least one argument");
            }
            List<ColumnType> types = sql.is(start, "XX_HASH3_64") ? null : typesOf(sql, block, sql.inside(start + 1));
            String packed = IntStream.range(0, arguments.size())
                    .mapToObj(i -> "IFNULL(HEX("
                            + bytesOf(sql.text(arguments.get(i)), types == null ? null : types.get(i)) + "), 'N')")
                    .collect(joining(", ", "CAST(CONCAT_WS(',', ", ") AS BINARY)"));
            String mark = MARK + calls.size();
            calls.put(
                    mark,
                    new Call(
                            item.alias() == null
                                    ? sql.typed(call)
                                    : sql.dialect().toRaw(item.alias()),
                            types));
            int aliasTokens = item.alias() == null ? 0 : sql.is(call.to(), "AS") ? 2 : 1;
            edits.replace(new Span(start, call.to() + aliasTokens), packed + " AS " + mark);
        }
        return edits.apply();
    }

    /** MySQL would sort, group or filter by the packed arguments and not by their hash. */
    private static boolean isKey(Statement sql, QueryBlock block, QueryBlock.Item item) {
        boolean starred = block.items().stream()
                .anyMatch(entry -> sql.is(entry.expression().to() - 1, "*"));
        String position = Integer.toString(block.items().indexOf(item) + 1);
        return Stream.of(QueryBlock.Clause.GROUP, QueryBlock.Clause.HAVING, QueryBlock.Clause.ORDER)
                .flatMapToInt(clause -> block.clause(clause).indexes())
                .anyMatch(i -> {
                    Token token = sql.get(i);
                    boolean positional =
                            token.isInteger() && (sql.is(i - 1, "BY") || sql.is(i - 1, ",")) && sql.enclosing(i) < 0;
                    return positional
                            ? starred || token.text().equals(position)
                            : token.isName() && sql.name(i).equalsIgnoreCase(item.alias());
                });
    }

    private List<ColumnType> typesOf(Statement sql, QueryBlock block, Span arguments) {
        Edits probe = new Edits(sql);
        probe.replace(block.clause(QueryBlock.Clause.SELECT), sql.text(arguments));
        int end = block.has(QueryBlock.Clause.FROM)
                ? block.clause(QueryBlock.Clause.FROM).to()
                : block.clause(QueryBlock.Clause.SELECT).to();
        List<Span> spans = sql.list(arguments);
        List<ResultColumn> columns =
                context.describe(probe.render(new Span(block.query().span().from(), end)));
        if (columns.size() != spans.size()) {
            throw Refusal.ARGUMENT.of("COLDGATE_ROW_HASH needs its columns listed, not *");
        }
        return IntStream.range(0, spans.size())
                .mapToObj(i -> {
                    Token first = sql.get(spans.get(i).from());
                    Parameter bound = spans.get(i).size() == 1 && first.kind() == Token.Kind.PARAMETER
                            ? context.parameter(first)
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

    private static String bytesOf(String expression, @Nullable ColumnType type) {
        if (type != null && type.family() != TypeFamily.BINARY) {
            return "CAST(" + Values.readExpression(type, "(" + expression + ")") + " AS BINARY)";
        }
        // The archive holds latin1 as UTF-8 and other text as it is. StarRocks knows only UTF-8.
        String converted = type == null ? "CHARSET(%1$s) <> 'binary'" : "CHARSET(%1$s) = 'latin1'";
        return ("IF(" + converted + ", CAST(CONVERT(%1$s USING utf8mb4) AS BINARY), CAST(%1$s AS BINARY))")
                .formatted(expression);
    }

    /** Puts the hashes in place of the packed arguments. */
    ResultSink into(ResultSink client) {
        return calls.isEmpty()
                ? client
                : new ResultSink.Forwarding(client) {
                    private final Map<Integer, Call> positions = new HashMap<>();

                    @Override
                    public void columns(List<ResultColumn> columns) {
                        List<ResultColumn> shown = new ArrayList<>(columns);
                        for (int i = 0; i < columns.size(); i++) {
                            Call call = calls.get(columns.get(i).names().get(4));
                            if (call != null) {
                                positions.put(i, call);
                                shown.set(
                                        i,
                                        new ResultColumn(
                                                List.of("def", "", "", "", call.name(), ""),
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
