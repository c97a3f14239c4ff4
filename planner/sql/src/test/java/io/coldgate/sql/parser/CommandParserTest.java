package io.coldgate.sql.parser;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.text.StatementHead;
import io.coldgate.sql.tree.Ddl.CreateTable;
import io.coldgate.sql.tree.Ddl.ProgramDefinition;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.InsertTarget.InsertHead;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandParserTest {
    private static final Dialect DIALECT = new Dialect(new ServerVersion(true, 101_119), "utf8mb4", false, true);

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SHOW WARNINGS                               | ShowConditions()
            SHOW COUNT(*) ERRORS                        | ShowConditions(errorsOnly counts)
            SHOW WARNINGS LIMIT 1, 2                    | ShowConditions(LimitClause({1} {2} plain))
            SHOW ERRORS LIMIT 2 OFFSET 1                | ShowConditions(errorsOnly LimitClause({1} {2} plain))
            SHOW LOCAL STATUS LIKE 'Coldgate%'          | ShowStatus({'Coldgate%'})
            SHOW GLOBAL STATUS LIKE 'a'                 | ShowStatus(global {'a'})
            SHOW STATUS WHERE 1                         | <SHOW STATUS WHERE 1>
            GET DIAGNOSTICS @a = NUMBER, @b = ROW_COUNT | GetDiagnostics(DiagnosticAssignment({@a} {NUMBER}) DiagnosticAssignment({@b} {ROW_COUNT}))
            GET CURRENT DIAGNOSTICS CONDITION @n @a = MYSQL_ERRNO | GetDiagnostics({@n} DiagnosticAssignment({@a} {MYSQL_ERRNO}))
            GET STACKED DIAGNOSTICS @a = NUMBER         | <GET STACKED DIAGNOSTICS @a = NUMBER>
            LOCK TABLES a READ LOCAL, s.b AS x LOW_PRIORITY WRITE NOWAIT | LockTables(LockedTable(a) LockedTable(s.b write))
            LOCK INSTANCE FOR BACKUP                    | <LOCK INSTANCE FOR BACKUP>
            KILL 7                                      | Kill({7})
            KILL HARD QUERY 3 + 4                       | Kill({3 + 4})
            KILL QUERY ID 7                             | <KILL QUERY ID 7>
            KILL USER bob                               | <KILL USER bob>
            ANALYZE LOCAL TABLE a, s.b PERSISTENT FOR ALL | AnalyzeTable(a s.b)
            ANALYZE SELECT 1                            | Explain([ANALYZE] {SELECT 1})
            PREPARE `s` FROM CONCAT('a', @b)            | Prepare(s {CONCAT('a', @b)})
            PREPARE s FROM                              | <PREPARE s FROM>
            EXECUTE s USING @a, 1 2, DEFAULT            | ExecuteNamed(s {@a} <1 2> {DEFAULT})
            EXECUTE immediate USING @a                  | ExecuteNamed(immediate {@a})
            EXECUTE immediate                           | ExecuteNamed(immediate)
            EXECUTE IMMEDIATE CONVERT(@q USING latin1) USING 1 | ExecuteImmediate({CONVERT(@q USING latin1)} {1})
            DEALLOCATE PREPARE s                        | Deallocate(s)
            DROP PREPARE s                              | Deallocate(s)
            HANDLER s.t OPEN AS h                       | HandlerCommand(s.t OPEN h)
            LOAD DATA LOCAL INFILE 'f' REPLACE INTO TABLE t | LoadData(NamedTable(t))
            LOAD DATA INFILE 'f' INTO TABLE t CHARACTER SET latin1 FIELDS TERMINATED BY '(' IGNORE 1 LINES (a, @b) SET c = @b | LoadData(NamedTable(t) {a} {@b} Assignment({c} {@b}))
            LOAD XML INFILE 'f' INTO TABLE t PARTITION (p) SET c = 1 | LoadData(NamedTable(t p) Assignment({c} {1}))
            LOAD INDEX INTO CACHE t                     | <LOAD INDEX INTO CACHE t>
            """)
    void readsStatements(String sql, String expected) throws ReflectiveOperationException {
        Statement statement = new Statement(RawSql.of(sql), DIALECT);
        assertThat(TreeOutline.show(statement, statement.root())).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            INSERT IGNORE t (a, b) VALUES (1, 2)        | InsertHead(NamedTable(t) {a} {b})
            REPLACE INTO s.t SET a = 1                  | InsertHead(NamedTable(s.t) assigns)
            INSERT INTO t (SELECT 1)                    | InsertHead(NamedTable(t))
            SET STATEMENT a = 1 FOR INSERT t (b) VALUE (1) | SetStatement(VariableSetting({a} {1}) InsertHead(NamedTable(t) {b}))
            """)
    void readsOnlyTheTargetInTheHeadOfAnInsert(String sql, String expected) throws ReflectiveOperationException {
        assertThat(TreeOutline.show(
                        new Statement(RawSql.of(sql), DIALECT),
                        StatementHead.of(RawSql.of(sql), DIALECT).root()))
                .isEqualTo(expected);
    }

    @Test
    void readsTheHeadOfAStatementThatIsTooLargeToParse() {
        for (String rows : List.of("(1), ".repeat(Tokens.MAX_TOKENS), "(".repeat(Tokens.MAX_DEPTH + 1))) {
            StatementHead head = StatementHead.of(RawSql.of("INSERT INTO t (a) VALUES " + rows), DIALECT);
            assertThat(head.complete()).isFalse();
            assertThat(((InsertHead) head.root()).columns()).hasSize(1);
        }
        assertThat(StatementHead.of(RawSql.of("CREATE PROCEDURE p() BEGIN " + "DO (1); ".repeat(10_000)), DIALECT)
                        .root())
                .isInstanceOf(ProgramDefinition.class);
        assertThat(StatementHead.of(RawSql.of("CREATE TABLE t (" + "a INT, ".repeat(10_000) + "b INT)"), DIALECT)
                        .root())
                .isInstanceOf(CreateTable.class);
    }

    @Test
    void findsWholeCallsWithoutArgumentsInUnknownSyntax() {
        Statement sql = new Statement(RawSql.of("FROB ROW_COUNT(), TRIM('a' FROM FOUND_ROWS())"), DIALECT);
        assertThat(sql.root().all(Call.class))
                .map(call -> sql.text(call).chars())
                .containsExactly("ROW_COUNT()", "TRIM", "FOUND_ROWS()");
    }
}
