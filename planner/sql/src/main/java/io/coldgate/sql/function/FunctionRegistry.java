package io.coldgate.sql.function;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.sql.function.SqlFunction.ArgumentUse;
import io.coldgate.sql.function.SqlFunction.Kind;
import io.coldgate.sql.function.SqlFunction.Trait;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Node;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The built-in functions of MySQL and MariaDB, as {@code functions.txt} lists them. */
public final class FunctionRegistry {
    private static final Map<String, SqlFunction> FUNCTIONS = load();

    private FunctionRegistry() {}

    /** Null for a stored function, and for a built-in one that is not listed. */
    public static @Nullable SqlFunction find(Call call) {
        return FUNCTIONS.get(call.builtinName());
    }

    /** Null if no function has this name, which must be in upper case. */
    public static @Nullable SqlFunction find(String name) {
        return FUNCTIONS.get(name);
    }

    public static Collection<SqlFunction> all() {
        return FUNCTIONS.values();
    }

    public static boolean has(Call call, Trait trait) {
        SqlFunction function = find(call);
        return function != null && function.has(trait);
    }

    /** Whether the node calls an aggregate function, with or without OVER. */
    public static boolean callsAggregate(Node node) {
        SqlFunction function = node instanceof Call call ? find(call) : null;
        return function != null && function.kind() == Kind.AGGREGATE;
    }

    /** Null if the function is not listed. Two functions are of another kind once they have an argument. */
    public static @Nullable Volatility volatility(Call call) {
        SqlFunction function = find(call);
        if (function == null) {
            return null;
        }
        if (call.is("UNIX_TIMESTAMP", "LAST_INSERT_ID") && !call.arguments().isEmpty()) {
            return call.is("UNIX_TIMESTAMP") ? Volatility.IMMUTABLE : Volatility.VOLATILE;
        }
        return function.volatility();
    }

    /** Whether the node, or one below it, calls a listed function of this volatility. */
    public static boolean calls(Node node, Volatility volatility) {
        return node.anyMatch(each -> each instanceof Call call && volatility(call) == volatility);
    }

    /** Whether it is CURRENT_TIMESTAMP or a synonym, the one function that both servers take as a plain default. */
    public static boolean isCurrentTimestamp(Call call) {
        SqlFunction function = find(call);
        return function != null
                && function.volatility() == Volatility.CLOCK
                && function.result() == TypeFamily.DATETIME
                && function.has(Trait.USES_TIME_ZONE);
    }

    private static Map<String, SqlFunction> load() {
        Map<String, SqlFunction> functions = new HashMap<>();
        try (InputStream table = requireNonNull(FunctionRegistry.class.getResourceAsStream("functions.txt"))) {
            new String(table.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("#"))
                    .forEach(line -> add(List.of(line.split(" *\\| *", -1)), functions));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Map.copyOf(functions);
    }

    private static void add(List<String> row, Map<String, SqlFunction> functions) {
        for (String name : words(row.get(5))) {
            SqlFunction function = new SqlFunction(
                    name,
                    Kind.valueOf(row.get(0)),
                    Volatility.valueOf(row.get(1)),
                    row.get(2).isEmpty() ? null : TypeFamily.valueOf(row.get(2)),
                    row.get(3).isEmpty()
                            ? List.of(ArgumentUse.UNKNOWN)
                            : words(row.get(3)).stream()
                                    .map(ArgumentUse::valueOf)
                                    .toList(),
                    words(row.get(4)).stream().map(Trait::valueOf).collect(Collectors.toUnmodifiableSet()));
            if (functions.put(name, function) != null) {
                throw new IllegalStateException(name + " is listed twice");
            }
        }
    }

    private static List<String> words(String cell) {
        return cell.isEmpty() ? List.of() : List.of(cell.split(" +"));
    }
}
