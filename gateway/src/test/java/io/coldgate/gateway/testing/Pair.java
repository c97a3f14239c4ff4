package io.coldgate.gateway.testing;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The same session twice: through the gateway, and on the twin. */
public record Pair(Client gateway, Client twin) implements AutoCloseable {
    private static final Pattern INNERMOST_PARENTHESES = Pattern.compile("\\([^()]*\\)");

    /**
     * Empty if the statement gives the same on both, and meets its {@link Expectation}. Order counts where the outermost
     * query asks for one.
     */
    public Optional<String> difference(String line, Object... parameters) {
        Expectation expected = Expectation.of(line);
        String sql = expected.sql();
        return compare(expected, gateway.ask(sql, parameters), twin.ask(sql, parameters))
                .map(difference -> sql + "\n    " + difference);
    }

    static Optional<String> compare(Expectation expected, Answer ours, Answer twin) {
        return ours.differenceFrom(twin, isOrdered(expected.sql()))
                .or(() -> Servers.isMySql() ? Optional.empty() : expected.violation(twin));
    }

    public static boolean isOrdered(String sql) {
        Matcher inner = INNERMOST_PARENTHESES.matcher(sql);
        return inner.find() ? isOrdered(inner.replaceAll("")) : sql.matches("(?s).*ORDER BY (?!NULL).*");
    }

    /** Runs one statement a line, and checks them all before it fails. */
    public void assertSame(String script) {
        assertThat(script.lines()
                        .filter(line -> !line.isBlank() && !line.startsWith("--"))
                        .flatMap(line -> difference(line).stream())
                        .collect(joining("\n")))
                .isEmpty();
    }

    /** As {@link #assertSame}, for statements that must succeed by this path. */
    public void assertSameBy(String path, String script) {
        assertThat(script.lines()
                        .flatMap(line -> difference(line)
                                .or(() -> Optional.of(gateway.path())
                                        .filter(taken -> !taken.equals(path))
                                        .map(taken -> line + "\n    went by " + taken))
                                .stream())
                        .collect(joining("\n")))
                .isEmpty();
    }

    @Override
    public void close() {
        gateway.close();
        twin.close();
    }
}
