package io.coldgate.jobs.validate;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.dynatrace.hash4j.hashing.HashStream128;
import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import io.coldgate.sql.stored.ParsedSql;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Hashes rows' values of one unique key to 128 bits, which are equal where MySQL finds the values equal. For a prefix, an
 * expression or a collation that Coldgate cannot apply, the server gives the weights. Not thread-safe.
 */
final class UniqueKeyHasher {
    private final Shard shard;
    private final String name;
    private final List<Column> whole = new ArrayList<>();
    private final List<@Nullable ValueOrder> orders = new ArrayList<>();
    /** The parts that the server evaluates, as SQL. */
    private final List<String> expressions;

    private final List<Column> inputs;
    private final HashStream128 stream = Hashing.xxh3_128().hashStream();

    /** Empty for a multi-valued key, where a row has no one value. */
    static Optional<UniqueKeyHasher> of(Shard shard, DbConnection db, TableLayout layout, LiveTable.UniqueKey key) {
        // Only MySQL has keys over expressions. It prints them with backslashes before their quotes and backslashes.
        List<String> functions = key.whole() || shard.server().version().mariaDb()
                ? List.of()
                : db
                        .strings(
                                "SELECT EXPRESSION FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND INDEX_NAME = ? AND EXPRESSION IS NOT NULL",
                                layout.name().schema(),
                                layout.name().name(),
                                key.name())
                        .stream()
                        .map(printed ->
                                ParsedSql.unescaped(printed, shard.server().version()))
                        .toList();
        return functions.stream().anyMatch(function -> function.endsWith(" array)"))
                ? Optional.empty()
                : Optional.of(new UniqueKeyHasher(shard, layout, key, functions));
    }

    private UniqueKeyHasher(Shard shard, TableLayout layout, LiveTable.UniqueKey key, List<String> functions) {
        this.shard = shard;
        this.name = key.name();
        this.expressions = new ArrayList<>(functions);
        for (int part = 0; part < key.columns().size(); part++) {
            Column column = requireNonNull(layout.column(key.columns().get(part)));
            ValueOrder order = shard.orders().of(column.type());
            int prefix = key.prefixes().get(part);
            if (prefix > 0) {
                expressions.add("LEFT(" + column.sql() + ", " + prefix + ")");
            } else if (order == null && column.type().family() == TypeFamily.TEXT) {
                expressions.add(column.sql());
            } else {
                whole.add(column);
                orders.add(order);
            }
        }
        this.inputs = layout.columns().stream()
                .filter(column -> expressions.stream().anyMatch(expression -> expression.contains(column.sql())))
                .toList();
    }

    String name() {
        return name;
    }

    /** Those that a row must have. */
    Stream<Column> columns() {
        return Stream.concat(whole.stream(), inputs.stream());
    }

    /** The hash of each row, or null for one with a NULL in the key, which repeats nothing. */
    List<@Nullable HashValue128> hash(List<@Nullable Object[]> rows) {
        List<byte[][]> weights = expressions.isEmpty() ? List.of() : weigh(rows);
        List<@Nullable HashValue128> hashes = new ArrayList<>(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            stream.reset();
            boolean complete = true;
            for (int part = 0; complete && part < whole.size(); part++) {
                complete = add(comparable(part, rows.get(i)[whole.get(part).position()]));
            }
            for (int part = 0; complete && part < expressions.size(); part++) {
                complete = add(weights.get(i)[part]);
            }
            hashes.add(complete ? stream.get() : null);
        }
        return hashes;
    }

    private @Nullable Object comparable(int part, @Nullable Object value) {
        ValueOrder order = orders.get(part);
        if (value == null || order != null) {
            return value == null ? null : requireNonNull(order).key(value);
        }
        TypeFamily family = whole.get(part).type().family();
        boolean negativeZero = (family == TypeFamily.FLOAT || family == TypeFamily.DOUBLE)
                && Double.longBitsToDouble((Long) value) == 0;
        return negativeZero ? (Object) 0L : value;
    }

    private boolean add(@Nullable Object part) {
        if (part instanceof byte[] bytes) {
            stream.putByteArray(bytes);
        } else if (part instanceof Long number) {
            stream.putLong(number);
        }
        return part != null;
    }

    private List<byte[][]> weigh(List<@Nullable Object[]> rows) {
        // Trailing spaces have weights even where the collation ignores them.
        String items = expressions.stream()
                .map(expression -> "WEIGHT_STRING(IF(%1$s = CONCAT(%1$s, ' '), RTRIM(%1$s), %1$s))"
                        .formatted("CONCAT(" + expression + ")"))
                .collect(joining(", "));
        String values = IntStream.range(0, rows.size())
                .mapToObj(i -> inputs.stream()
                        .map(column ->
                                ", " + typed(column.type(), rows.get(i)[column.position()]) + " AS " + column.sql())
                        .collect(joining("", "SELECT " + i + " AS _coldgate_row", "")))
                .collect(joining(" UNION ALL "));
        return shard.server()
                .call(db -> db.list("SELECT " + items + " FROM (" + values + ") AS t ORDER BY _coldgate_row", row -> {
                    byte[][] weights = new byte[expressions.size()][];
                    for (int part = 0; part < weights.length; part++) {
                        weights[part] = row.getBytes(part + 1);
                    }
                    return weights;
                }));
    }

    /** A value as an expression over its column would see it. */
    private static String typed(ColumnType type, @Nullable Object value) {
        if (value == null) {
            return "NULL";
        }
        String literal = Values.literal(type, value, ZoneOffset.UTC);
        return switch (type.family()) {
            case TEXT, ENUM, SET -> literal + " COLLATE " + Sql.name(requireNonNull(type.collation()));
            case JSON -> "CAST(" + RowInserts.literal(type, value) + " AS JSON)";
            case DATE -> "CAST(" + literal + " AS DATE)";
            case DATETIME, TIMESTAMP -> "CAST(" + literal + " AS DATETIME(" + type.scale() + "))";
            case TIME -> "CAST(" + literal + " AS TIME(" + type.scale() + "))";
            default -> RowInserts.literal(type, value);
        };
    }
}
