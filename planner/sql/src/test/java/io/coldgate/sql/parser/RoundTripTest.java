package io.coldgate.sql.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.testing.Dialects;
import io.coldgate.sql.testing.Grammar;
import io.coldgate.sql.testing.TreeInvariants;
import io.coldgate.sql.testing.TreePrinter;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Dml.Insert;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.ValuesQuery;
import io.coldgate.sql.tree.SessionCommand.VariableSetting;
import io.coldgate.sql.tree.TableExpression.TableFunction;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Properties of the trees of generated statements. {@code -Dseed} chooses the statements. */
class RoundTripTest {
    private static final int STATEMENTS = Integer.getInteger("statements", 300);
    private static final Map<Class<?>, RecordComponent[]> FIELDS = new HashMap<>();

    /** The grammar's rule for a kind of text, and the parser's. */
    enum Start {
        STATEMENT(Parser::parseStatement),
        PROGRAM(Parser::parseProgram);

        private final Function<Tokens, Node> parser;

        Start(Function<Tokens, Node> parser) {
            this.parser = parser;
        }

        Node parse(String sql, Dialect dialect) {
            return parser.apply(new Tokens(RawSql.of(sql), dialect));
        }
    }

    static Stream<Arguments> texts() {
        return dialects().flatMap(dialect -> Stream.of(Start.values()).map(start -> Arguments.of(dialect, start)));
    }

    static Stream<Dialect> dialects() {
        return Stream.of(Dialects.MYSQL, Dialects.MARIADB)
                .flatMap(dialect -> Stream.of(dialect, Dialects.inMode(dialect, "PIPES_AS_CONCAT")));
    }

    @ParameterizedTest
    @MethodSource("texts")
    void aPrintedTreeParsesToItself(Dialect dialect, Start start) {
        for (String sql : statements(dialect, start, 0)) {
            Node tree = start.parse(sql, dialect);
            TreeInvariants.check(new Tokens(RawSql.of(sql), dialect), tree);
            assertThat(tree.all(Opaque.class)).as(sql).isEmpty();
            String printed = TreePrinter.PLAIN.print(tree);
            assertThat(withoutSpans(start.parse(printed, dialect)))
                    .as("%s%n%s", sql, printed)
                    .isEqualTo(withoutSpans(tree));
        }
    }

    @ParameterizedTest
    @MethodSource("dialects")
    void theTextOfAnExpressionParsesAloneToTheSameExpression(Dialect dialect) {
        for (String sql : statements(dialect, Start.STATEMENT, 1)) {
            Statement statement = new Statement(RawSql.of(sql), dialect);
            assertThatCode(() -> TreeInvariants.check(new Tokens(RawSql.of(sql), dialect), statement.root()))
                    .as(sql)
                    .doesNotThrowAnyException();
            for (Expression expression : statement.root().all(Expression.class)) {
                if (standsAlone(expression, statement.parent(expression))) {
                    String text = statement.text(expression).chars();
                    assertThat(withoutSpans(Statement.ofExpression(RawSql.of(text), dialect)
                                    .root()))
                            .as("%s in %s", text, sql)
                            .isEqualTo(withoutSpans(expression));
                }
            }
        }
    }

    /** Words are dropped, repeated or swapped, which reaches the recovery from errors in every rule. */
    @ParameterizedTest
    @MethodSource("texts")
    void aDamagedStatementLosesNoNameOrSubquery(Dialect dialect, Start start) {
        Random random = new Random(Long.getLong("seed", 1));
        for (String sql : statements(dialect, start, 2)) {
            List<String> words = new ArrayList<>(List.of(sql.split(" ")));
            for (int round = 0; round < 4 && words.size() > 1; round++) {
                int place = random.nextInt(words.size());
                switch (random.nextInt(3)) {
                    case 0 -> words.remove(place);
                    case 1 -> words.add(place, words.get(random.nextInt(words.size())));
                    default -> Collections.swap(words, place, random.nextInt(words.size()));
                }
                String damaged = String.join(" ", words);
                Tokens tokens = new Tokens(RawSql.of(damaged), dialect);
                assertThatCode(() -> TreeInvariants.check(tokens, start.parser.apply(tokens)))
                        .as(damaged)
                        .doesNotThrowAnyException();
            }
        }
    }

    private static List<String> statements(Dialect dialect, Start start, int stream) {
        Grammar grammar =
                new Grammar(TestData.read("grammar.txt"), dialect.version().mariaDb());
        Random random = new Random(Long.getLong("seed", 1) * 31 + stream * 2 + (dialect.pipesAsConcat() ? 1 : 0));
        return Stream.generate(
                        () -> grammar.generate(start.name().toLowerCase(Locale.ROOT), 2 + random.nextInt(6), random))
                .limit(STATEMENTS)
                .toList();
    }

    /** The others are expressions only in their place. */
    private static boolean standsAlone(Expression expression, Node parent) {
        return !(expression instanceof Star
                || expression instanceof Keyword
                || parent instanceof TableFunction
                || (expression instanceof Variable && parent instanceof VariableSetting)
                || (expression instanceof Row && (parent instanceof Insert || parent instanceof ValuesQuery)));
    }

    /** The value as nested lists, which are equal for trees that differ only in their spans. */
    private static Object withoutSpans(Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(RoundTripTest::withoutSpans).toList();
        } else if (!(value instanceof Record)) {
            return value;
        }
        List<Object> parts = new ArrayList<>(List.of(value.getClass()));
        for (RecordComponent field : FIELDS.computeIfAbsent(value.getClass(), Class::getRecordComponents)) {
            try {
                parts.add(
                        field.getType() == Span.class
                                ? ""
                                : withoutSpans(field.getAccessor().invoke(value)));
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }
        return parts;
    }
}
