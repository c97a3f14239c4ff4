package io.coldgate.sql.parser;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.testing.Dialects;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;

/** The files of cases beside the parser's tests. */
final class TestData {
    private TestData() {}

    static String read(String name) {
        try (InputStream in = TestData.class.getResourceAsStream(name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<String> lines(String name) {
        return read(name)
                .lines()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .toList();
    }

    /** The dialects that a line holds for: both, unless it starts with {@code mysql} or {@code mariadb}. */
    static List<Dialect> dialects(String line) {
        String mode = line.substring(0, line.length() - statement(line).length());
        return Stream.of(Dialects.MYSQL, Dialects.MARIADB)
                .filter(dialect -> !line.startsWith(dialect.version().mariaDb() ? "mysql " : "mariadb "))
                .map(dialect -> Dialects.inMode(dialect, mode))
                .toList();
    }

    /** The line without the server and the mode that it may start with. */
    static String statement(String line) {
        return line.replaceFirst("^(mysql |mariadb )?(PIPES_AS_CONCAT |HIGH_NOT_PRECEDENCE )?", "");
    }
}
