package io.coldgate.gateway.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.testing.Dialects;
import io.coldgate.sql.testing.Grammar;
import io.coldgate.sql.testing.TreePrinter;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The parser groups operators, joins and set operations as the server does: a random statement gives the same answer as
 * its tree written with every parenthesis. {@code -Dseed} chooses the statements, and {@code -Dstatements} how many.
 */
@Tag("mysql")
class PrecedenceTest {
    private static final int STATEMENTS = Integer.getInteger("statements", 600);
    private static final int SYNTAX_ERROR = 1064;

    /** These rules know no precedence, so they also give text that the server rejects. */
    private static final String RULES = """
            value: SELECT $e
            e: $atom ; $e $arithmetic $e ; $e $arithmetic $e ; $e $comparison $e ; $e $logical $e ; $prefix $e ; $e $suffix ; $e $predicate ; $special
            atom: 0 ; 1 ; 2 ; 3 ; 7 ; 0 ; 1 ; 2 ; NULL ; '1' ; 'a' ; 'A' ; '%'
            arithmetic: + ; - ; * ; / ; % ; DIV ; MOD ; | ; & ; ^ ; << ; >> ; ||
            comparison: = ; <> ; != ; < ; <= ; > ; >= ; <=>
            logical: AND ; && ; OR ; || ; XOR
            prefix: - ; + ; ~ ; ! ; NOT ; NOT ; BINARY ; @v :=
            suffix: IS [ NOT ] NULL ; IS [ NOT ] TRUE ; IS [ NOT ] FALSE ; IS [ NOT ] UNKNOWN ; COLLATE utf8mb4_bin ; > ALL ( SELECT 1 ) ; = ANY ( SELECT 0 )
            predicate: [ NOT ] BETWEEN $e AND $e ; [ NOT ] IN ( $e , 1 ) ; [ NOT ] IN ( SELECT 1 ) ; [ NOT ] LIKE $e ; LIKE $e ESCAPE $e
            predicate: [ NOT ] REGEXP $e ; SOUNDS LIKE $e
            mysql predicate: MEMBER OF ( '[0,2]' )
            special: 20240131 $sign INTERVAL $e DAY ; INTERVAL $e DAY + 20240131 ; $e $sign INTERVAL 1 DAY ; INTERVAL 1 DAY + $e
            sign: + ; -

            joins: SELECT a.ka, b.kb, c.kc, d.kd FROM a $join b $on $join c $on $join d $on $on
            join: JOIN ; JOIN ; CROSS JOIN ; LEFT JOIN ; RIGHT JOIN ; STRAIGHT_JOIN ; , ; NATURAL JOIN ; NATURAL LEFT JOIN ; NATURAL RIGHT JOIN
            on: [ $condition ]
            condition: ON ka = kb ; ON kb = kc ; ON kc = kd ; ON kb > 2 ; ON kc < 4 ; ON ka < kd ; ON FALSE ; ON TRUE ; USING ( k )

            sets: $select $operator $select [ $operator $select ] $operator $select [ ORDER BY 1 DESC LIMIT 2 ]
            select: SELECT k FROM a ; SELECT k FROM b ; SELECT k FROM c ; SELECT k FROM d
            operator: UNION ; UNION ALL ; EXCEPT ; INTERSECT ; UNION DISTINCT
            """;

    private static Client client;
    private static Dialect dialect;

    @BeforeAll
    static void connect() {
        ServerSettings admin = Servers.twin().admin();
        client = new Client(admin.port(), "", admin.user(), admin.password(), Client.TEXT);
        client.run("CREATE DATABASE precedence", "USE precedence", "SET NAMES utf8mb4");
        Map.of("a", "(1), (2), (2), (3)", "b", "(2), (3), (4)", "c", "(1), (3), (4), (4)", "d", "(1), (2), (4), (5)")
                .forEach((table, rows) -> client.run(
                        "CREATE TABLE %1$s (k INT, k%1$s INT)".formatted(table),
                        "INSERT INTO %s (k) VALUES %s".formatted(table, rows),
                        "UPDATE %1$s SET k%1$s = k".formatted(table)));
        dialect = new Dialect(ServerVersion.parse(client.value("SELECT VERSION()")), "utf8mb4", false, true);
    }

    @AfterAll
    static void disconnect() {
        client.run("DROP DATABASE precedence");
        client.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "PIPES_AS_CONCAT", "HIGH_NOT_PRECEDENCE"})
    void operators(String mode) {
        compare("value", mode, 3 * STATEMENTS, 2);
    }

    @Test
    void joins() {
        compare("joins", "", 3 * STATEMENTS, 20);
    }

    @Test
    void setOperations() {
        compare("sets", "", STATEMENTS / 2, 2);
    }

    /** @param share at least one statement in so many must be valid and understood, or the test would prove little */
    private static void compare(String rule, String mode, int count, int share) {
        client.run("SET sql_mode = '" + mode + "'");
        Grammar grammar = new Grammar(RULES, dialect.version().mariaDb());
        Random random = new Random(Long.getLong("seed", 1) + mode.length());
        List<String> differences = new ArrayList<>();
        int answered = 0;
        for (int i = 0; i < count; i++) {
            String sql = grammar.generate(rule, 2 + i % 2, random);
            Node tree = new Statement(RawSql.of(sql), Dialects.inMode(dialect, mode)).root();
            if (tree.has(Opaque.class)) {
                if (tree instanceof Opaque && ask(sql).error() == 0) {
                    differences.add(sql + " is valid, but opaque as a query");
                }
                continue;
            }
            Answer expected = ask(sql);
            if (expected.error() != SYNTAX_ERROR) {
                String printed = TreePrinter.PARENTHESIZED.print(tree);
                ask(printed)
                        .differenceFrom(expected, false)
                        .ifPresent(difference -> differences.add(sql + " was read as " + printed + ": " + difference));
                answered += expected.error() == 0 ? 1 : 0;
            }
        }
        differences.sort(Comparator.comparingInt(String::length));
        assertThat(differences.stream().limit(12).collect(Collectors.joining("\n")))
                .isEmpty();
        assertThat(answered).isGreaterThan(count / share);
    }

    /** The answer without the columns' names, and with the value that the statement gave its variable. */
    private static Answer ask(String sql) {
        boolean assigns = sql.contains(":=");
        if (assigns) {
            client.run("SET @v = NULL");
        }
        Answer answer = client.ask(sql);
        List<List<String>> rows = new ArrayList<>(answer.rows());
        if (assigns) {
            rows.addAll(client.rows("SELECT '@v', @v"));
        }
        return new Answer(answer.error(), answer.message(), List.of(), rows);
    }
}
