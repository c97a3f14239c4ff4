package io.coldgate.gateway.testing;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import java.util.stream.Stream;

/** Sends writes to a {@link Pair}, and compares all that each tells its caller. */
public record Writer(Pair pair) {
    /** Empty if the count or error, its text, and what the session then says of the statement are the twin's. */
    public Optional<String> difference(String line, Object... parameters) {
        Expectation expected = Expectation.of(line);
        String sql = expected.sql();
        Answer ours = pair.gateway().ask(sql, parameters);
        Answer theirs = pair.twin().ask(sql, parameters);
        return Pair.compare(expected, ours, theirs)
                .or(() -> Optional.of(ours.message() + ", but the twin: " + theirs.message())
                        .filter(unused -> !ours.message().equals(theirs.message())))
                .or(() -> ours.error() == 0
                                && ours.columns().isEmpty()
                                && sql.matches("(INSERT|UPDATE|DELETE|REPLACE) .*")
                        ? pair.difference("SELECT ROW_COUNT() + 0.5")
                        : Optional.empty())
                .map(difference -> sql + "\n    " + difference);
    }

    /** Runs one statement a line, and checks them all before it fails. */
    public void assertSame(String script) {
        assertThat(statements(script).flatMap(line -> difference(line).stream()).collect(joining("\n")))
                .isEmpty();
    }

    public static Stream<String> statements(String script) {
        return script.lines().filter(line -> !line.isBlank() && !line.startsWith("--"));
    }
}
