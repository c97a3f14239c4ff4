package io.coldgate.sql.parser;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A node is shown with those of its components that are neither false, null nor empty. Opaque text is in angle brackets. */
class DdlParserTest {
    private static final List<Dialect> DIALECTS = List.of(
            new Dialect(new ServerVersion(false, 80_402), "utf8mb4", false, true),
            new Dialect(new ServerVersion(true, 101_119), "utf8mb4", false, true));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            CREATE TABLE t LIKE s.u                                | CreateTable(t LikeTable(s.u))
            CREATE OR REPLACE TEMPORARY TABLE t (LIKE u)           | CreateTable(replaces temporary t LikeTable(u))
            CREATE TABLE IF NOT EXISTS t (a INT) AS SELECT 1       | CreateTable(t ColumnDefinition(a INT) {SELECT 1})
            CREATE TABLE t (SELECT 1) UNION (SELECT 2)             | CreateTable(t {(SELECT 1) UNION (SELECT 2)})
            CREATE TABLE t WITH system AS (SELECT 1) TABLE system  | CreateTable(t {WITH system AS (SELECT 1) TABLE system})
            CREATE TABLE t WITH SYSTEM VERSIONING IGNORE SELECT 1  | CreateTable(t TableOption(WITH SYSTEM VERSIONING) TableOption(IGNORE) {SELECT 1})
            CREATE TABLE t PARTITION BY LINEAR KEY (a) SELECT 1 a  | CreateTable(t PartitionBy(KEY) {SELECT 1 a})
            CREATE TABLE t (a INT, 1 2) SELECT 1 2 3               | CreateTable(t ColumnDefinition(a INT) <1 2> {SELECT 1 2 3})
            CREATE TABLE t (a INT REFERENCES p (id) ON DELETE SET NULL) | CreateTable(t ColumnDefinition(a INT References(p cascades)))
            CREATE OR REPLACE SEQUENCE s START WITH 5              | CreateSequence(replaces s)
            CREATE OR REPLACE UNIQUE INDEX i USING BTREE ON t (a(3), b DESC) LOCK = NONE | CreateIndex(replaces unique i t KeyPart(a prefix) KeyPart(b))
            DROP INDEX IF EXISTS `PRIMARY` ON s.t NOWAIT           | DropIndex(PRIMARY s.t)
            DROP TABLES IF EXISTS a, s.b WAIT 3 CASCADE            | DropTable(a s.b)
            DROP TEMPORARY TABLE .a                                | DropTable(temporary a)
            RENAME TABLE IF EXISTS a WAIT 1 TO b, s.c TO s.to      | RenameTable(RenameStep(a b) RenameStep(s.c s.to))
            TRUNCATE t                                             | TruncateTable(t)
            TRUNCATE TABLE s.t NOWAIT                              | TruncateTable(s.t)
            OPTIMIZE NO_WRITE_TO_BINLOG TABLES a, b                | OptimizeTable(a b)
            DROP SCHEMA IF EXISTS s                                | DropDatabase(s)
            CREATE OR REPLACE DATABASE s CHARSET latin1            | DropDatabase(s)
            CREATE DATABASE s                                      | OtherDdl(DATABASE <s>)
            RENAME USER a TO b                                     | OtherDdl(USER <a TO b>)
            CREATE OR REPLACE ALGORITHM = MERGE DEFINER = event@localhost SQL SECURITY INVOKER VIEW v AS SELECT 1 | ProgramDefinition(VIEW v <AS SELECT 1>)
            CREATE DEFINER = CURRENT_USER() TRIGGER g BEFORE INSERT ON s.t FOR EACH ROW SET @a = 1 | ProgramDefinition(TRIGGER g s.t <SET @a = 1>)
            CREATE AGGREGATE FUNCTION IF NOT EXISTS s.f() RETURNS INT RETURN 1 | ProgramDefinition(FUNCTION s.f <() RETURNS INT RETURN 1>)
            ALTER EVENT e DISABLE                                  | ProgramDefinition(EVENT e <DISABLE>)
            ALTER ONLINE IGNORE TABLE IF EXISTS t                  | AlterTable(ignore t)
            TRUNCATE                                               | <TRUNCATE>
            """)
    void readsStatements(String sql, String expected) throws ReflectiveOperationException {
        for (Dialect dialect : DIALECTS) {
            Statement statement = new Statement(RawSql.of(sql), dialect);
            assertThat(TreeOutline.show(statement, statement.root())).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            ADD COLUMN IF NOT EXISTS a INT                | AddElements(ifNotExists ColumnDefinition(a INT))
            ADD (period DATE, vector INT, KEY (vector))   | AddElements(ColumnDefinition(period DATE) ColumnDefinition(vector INT) KeyDefinition(KeyPart(vector)))
            ADD PERIOD FOR p (a, b)                       | AddElements(TableOption(PERIOD))
            ADD CONSTRAINT PRIMARY KEY (a) USING HASH     | AddElements(KeyDefinition(primary unique KeyPart(a)))
            ADD CONSTRAINT c UNIQUE k ((a + 1), b(2))     | AddElements(KeyDefinition(unique KeyPart({a + 1}) KeyPart(b prefix)))
            ADD FOREIGN KEY k (a) REFERENCES p (id) ON UPDATE NO ACTION | AddElements(ForeignKeyDefinition(KeyPart(a) References(p)))
            ADD CHECK (a > 0) NOT ENFORCED                | AddElements(CheckConstraint({a > 0}))
            ADD CHECK (a IS JSON)                         | AddElements(CheckConstraint(<a IS JSON> enforced))
            MODIFY t.a INT DEFAULT -1 NOT NULL AFTER first | ChangeColumn(a ColumnDefinition(a INT ColumnAttribute(DEFAULT {-1}) ColumnAttribute(NOT NULL) ColumnAttribute(AFTER first)))
            CHANGE a b TEXT DEFAULT 'x' COLLATE c KEY     | ChangeColumn(a ColumnDefinition(b TEXT ColumnAttribute(DEFAULT {'x'}) ColumnAttribute(COLLATE c) ColumnAttribute(PRIMARY KEY)))
            MODIFY a INT GENERATED ALWAYS AS (b) NOVEL = NULL | ChangeColumn(a ColumnDefinition(a INT ColumnAttribute(AS {b}) ColumnAttribute(NOVEL)))
            MODIFY a INT CHECK (a) NOT NULL               | ChangeColumn(a ColumnDefinition(a INT CheckConstraint({a} enforced) ColumnAttribute(NOT NULL)))
            MODIFY a INT REMOVE PARTITIONING              | ChangeColumn(a ColumnDefinition(a INT)) PartitionOperation(REMOVE)
            DROP system CASCADE, DROP PRIMARY KEY         | DropColumn(system) DropKey(PRIMARY)
            DROP FOREIGN KEY k, DROP CONSTRAINT IF EXISTS c | TableOption(DROP FOREIGN KEY) DropKey(c)
            RENAME COLUMN a TO b, RENAME KEY i TO j, RENAME = s.u | RenameColumn(a b) TableOption(RENAME INDEX) RenameTo(s.u)
            ALTER a SET DEFAULT (1), ALTER b SET INVISIBLE | AlterColumn(a changesDefault {(1)}) AlterColumn(b)
            ALTER CHECK c NOT ENFORCED                    | AlterCheck(c)
            WAIT 5 ENGINE 'InnoDB' AUTO_INCREMENT = +7    | TableOption(WAIT {5}) TableOption(ENGINE InnoDB) TableOption(AUTO_INCREMENT {7})
            CONVERT TO CHARACTER SET DEFAULT              | TableOption(CONVERT TO) TableOption(CHARSET DEFAULT)
            NOVEL = engine NEWER DEFAULT COLLATE c        | TableOption(NOVEL engine) TableOption(NEWER) TableOption(COLLATE c)
            ORDER BY a, engine PARTITION BY RANGE (a) (PARTITION p VALUES LESS THAN (1)) | TableOption(ORDER BY) PartitionBy(RANGE)
            PARTITION BY LIST (a) (PARTITION p VALUES IN (1, 2), PARTITION q DEFAULT) | PartitionBy(LIST q)
            LOCK NONE, DROP PARTITION p, engine           | TableOption(LOCK NONE) PartitionOperation(DROP)
            REORGANIZE PARTITION p INTO (PARTITION q VALUES IN (1)) | PartitionOperation(REORGANIZE listsValues)
            EXCHANGE PARTITION p WITH TABLE u             | PartitionOperation(EXCHANGE u)
            CONVERT TABLE u TO PARTITION p VALUES LESS THAN (1) | PartitionOperation(CONVERT u)
            DROP a b c, FORCE                             | <DROP a b c> TableOption(FORCE)
            """)
    void readsClausesOfAlterTable(String clauses, String expected) throws ReflectiveOperationException {
        readsStatements("ALTER TABLE t " + clauses, "AlterTable(t " + expected + ")");
    }
}
