package io.coldgate.sql.parser;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.testing.Dialects;
import io.coldgate.sql.testing.TreeInvariants;
import io.coldgate.sql.testing.TreePrinter;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The trees of the statements in {@code trees.txt}, in {@code clients.txt} and in the gateway's samples. */
class ParserTest {
    static Stream<Arguments> trees() {
        List<String> lines = TestData.lines("trees.txt");
        return IntStream.range(0, lines.size() / 2)
                .mapToObj(i -> arguments(lines.get(2 * i), lines.get(2 * i + 1).strip()));
    }

    @ParameterizedTest
    @MethodSource("trees")
    void givesTheExpectedTree(String line, String expected) {
        for (Dialect dialect : TestData.dialects(line)) {
            assertThat(TreePrinter.PARENTHESIZED.print(parse(TestData.statement(line), dialect)))
                    .isEqualTo(expected);
        }
    }

    static Stream<Arguments> clients() {
        String partlyKnown = TestData.read("clients.txt").split("# With an opaque expression")[1];
        return TestData.lines("clients.txt").stream().map(line -> arguments(line, partlyKnown.contains(line)));
    }

    @ParameterizedTest
    @MethodSource("clients")
    void readsWhatClientsSend(String line, boolean opaque) {
        String sql = TestData.statement(line);
        for (Dialect dialect : TestData.dialects(line)) {
            assertThat(parse(sql, dialect).has(Opaque.class)).as(sql).isEqualTo(opaque);
            assertThat(new QueryStructure(new Statement(dialect.encode(sql), dialect), false).blocks())
                    .isNotEmpty();
        }
    }

    /** A sample may be for either server, so one of the dialects must know all of it. */
    @Test
    void knowsTheSyntaxOfTheSamples() throws IOException {
        List<String> samples = new ArrayList<>();
        try (Stream<Path> files =
                Files.list(Path.of(System.getProperty("coldgate.home"), "gateway/src/test/resources/queries"))) {
            for (Path file : files.toList()) {
                Files.readAllLines(file, ISO_8859_1).stream()
                        .filter(line -> !line.isBlank() && !line.startsWith("--") && !line.startsWith("USE "))
                        .forEach(samples::add);
            }
        }
        assertThat(samples).hasSizeGreaterThan(100);
        assertThat(samples.stream()
                        .filter(sql -> parse(sql, Dialects.MYSQL).has(Opaque.class)
                                && parse(sql, Dialects.MARIADB).has(Opaque.class)))
                .hasSameElementsAs(TestData.lines("opaque_samples.txt"));
    }

    private static Node parse(String sql, Dialect dialect) {
        Tokens tokens = new Tokens(dialect.encode(sql), dialect);
        Node root = Parser.parseStatement(tokens);
        TreeInvariants.check(tokens, root);
        return root;
    }
}
