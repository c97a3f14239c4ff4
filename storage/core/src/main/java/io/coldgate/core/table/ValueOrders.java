package io.coldgate.core.table;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.value.Collation;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the {@link ValueOrder} of a type on one server. */
public final class ValueOrders {
    private final Server server;
    private final Map<String, Optional<ValueOrder>> collations = new ConcurrentHashMap<>();

    public ValueOrders(Server server) {
        this.server = server;
    }

    /** Null where only the server can compare the values. An ENUM compares here as its label, as in {@code =}. */
    public @Nullable ValueOrder of(ColumnType type) {
        return switch (type.family()) {
            case INTEGER, BIT, DECIMAL -> ofNumber(type);
            case YEAR, DATE, DATETIME, TIMESTAMP, TIME -> ValueOrder.Natural.SIGNED;
            case BINARY -> ValueOrder.Natural.BYTES;
            case TEXT, ENUM ->
                type.heldAsUtf8() && !type.members().contains("")
                        ? collations
                                .computeIfAbsent(requireNonNull(type.collation()), unused -> load(type))
                                .orElse(null)
                        : null;
            case FLOAT, DOUBLE, SET, JSON, GEOMETRY -> null;
        };
    }

    /** The order of an integer, decimal or BIT. */
    public static ValueOrder ofNumber(ColumnType type) {
        if (type.family() == TypeFamily.DECIMAL) {
            return type.heldAsBytes() ? ValueOrder.Natural.WIDE_DECIMAL : ValueOrder.Natural.SIGNED;
        }
        return type.unsigned() ? ValueOrder.Natural.UNSIGNED : ValueOrder.Natural.SIGNED;
    }

    /** Values of these columns in a form that is equal where MySQL finds them equal, as far as that is known. */
    public Tuple comparable(List<Column> columns, List<Object> values) {
        return new Tuple(IntStream.range(0, values.size())
                .mapToObj(i -> {
                    ValueOrder order = of(columns.get(i).type());
                    return order == null ? values.get(i) : order.key(values.get(i));
                })
                .toArray());
    }

    private Optional<ValueOrder> load(ColumnType type) {
        String padTest = "SELECT " + collated(type, new byte[] {'a'}) + " = " + collated(type, new byte[] {'a', ' '});
        boolean padSpace = server.call(db -> db.number(padTest)) == 1;
        return Collation.load(requireNonNull(type.collation()), padSpace, strings -> weigh(type, strings));
    }

    private List<byte[]> weigh(ColumnType type, List<byte[]> strings) {
        String sql = strings.stream()
                .map(text -> "WEIGHT_STRING(" + collated(type, text) + ") AS w")
                .collect(joining(", ", "SELECT ", ""));
        return server.call(db -> db.list(sql, row -> {
                    List<byte[]> weights = new ArrayList<>();
                    for (int i = 1; i <= strings.size(); i++) {
                        byte[] weight = row.getBytes(i);
                        if (weight == null) {
                            throw new ColdgateException(
                                    "a value is too long for the server to compare; raise max_allowed_packet");
                        }
                        weights.add(weight);
                    }
                    return weights;
                }))
                .get(0);
    }

    private static String collated(ColumnType type, byte[] text) {
        return Values.literal(type, text, ZoneOffset.UTC) + " COLLATE " + Sql.name(requireNonNull(type.collation()));
    }
}
