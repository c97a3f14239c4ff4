package io.coldgate.sql.stored;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.mysql.ServerVersion;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StoredSqlTest {
    private static final ServerVersion MYSQL = new ServerVersion(false, 80_402);

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            (`a` > 0)                               | (#1 > 0)
            concat(`b``é`,_utf8mb4'`a`',`other`)    | concat(#2,'`a`',`other`)
            `a`  in (_latin1'it\\'s','x''`a`')      | #1  in ('it\\'s','x''`a`')
            `a` = _binary 0x61 or `a` = x'61'       | #1 = _binary 0x61 or #1 = x'61'
            """)
    void theStoredFormOfAnExpressionStaysTheSame(String printed, String stored) {
        assertThat(NormalForm.of(printed, Map.of("a", "#1", "b`é", "#2")::get)).isEqualTo(stored);
    }

    @Test
    void readsTheChecksAndOptionsThatMySqlPrints() {
        PrintedTable table = new PrintedTable("""
                CREATE TABLE `t` (
                  `a` int NOT NULL /*!80023 INVISIBLE */ COMMENT ' CHECK (x)',
                  `é` text,
                  FULLTEXT KEY `f` (`é`) /*!50100 WITH PARSER `ngram` */ ,
                  CONSTRAINT `c1` CHECK (((`a` > 0) and (`é` <> _utf8mb4'日本'))),
                  CONSTRAINT `c2` CHECK ((`a` < 9)) /*!80016 NOT ENFORCED */,
                  CONSTRAINT `c3` CHECK (json_valid(`é`))
                ) /*!50100 TABLESPACE `x` */ ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COMMENT='COLLATE=x'
                /*!50100 PARTITION BY HASH (`a`)
                PARTITIONS 2 */""", MYSQL);
        assertThat(table.enforcedConditions())
                .containsExactly("((`a` > 0) and (`é` <> _utf8mb4'日本'))", "json_valid(`é`)");
        assertThat(table.text(table.clauses().get(0))).isEqualTo("`a` int NOT NULL INVISIBLE COMMENT ' CHECK (x)'");
        assertThat(table.option("CHARSET")).isEqualTo("utf8mb4");
        assertThat(table.option("COLLATE")).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            -5                          | -5
            '2020-01-01',MAXVALUE       | '2020-01-01';MAXVALUE
            (1,'a,b'),(NULL,_utf8mb4 0x61) | 1;'a,b';NULL;_utf8mb4 0x61
            DEFAULT                     | DEFAULT
            """)
    void splitsABoundIntoItsValues(String bound, String values) {
        assertThat(String.join(";", PrintedList.boundValues(bound))).isEqualTo(values);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1 OR 1", "1) OR (1", "SLEEP(1)", "SELECT 1", "a", "'a"})
    void aBoundHoldsNothingButLiterals(String bound) {
        assertThatThrownBy(() -> PrintedList.boundValues(bound)).hasMessageContaining("not a list of literals");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            -1.5e3               | true  | -1
            'a(b'                | true  | -1
            b'01'                | true  | -1
            (1 + 1)              | false | -1
            CURRENT_TIMESTAMP    | false | 0
            current_timestamp(3) | false | 3
            utc_timestamp()      | false | -1
            """)
    void tellsDefaultsApart(String printed, boolean literal, int clockDigits) {
        assertThat(PrintedDefault.isLiteral(printed)).isEqualTo(literal);
        assertThat(PrintedDefault.clockDigits(printed).orElse(-1)).isEqualTo(clockDigits);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            true  | SET NEW.id = 1
            true  | set @a = 1, new . `ID` := 2
            true  | SET /* why */ NEW."id" = 1
            true  | SELECT 1, 2 INTO @a, NEW.id
            true  | CALL p(1, NEW.id)
            true  | BEGIN SET @a = 'c:\\'; SET NEW.id = 1; END
            true  | SET @a = 'it's', NEW.id = 1
            true  | DECLARE EXIT HANDLER FOR SQLEXCEPTION SET NEW.id = 1
            true  | SET @a = ''', NEW.id = 1, @b = '''
            true  | :NEW.id := 1
            false | INSERT INTO "log" VALUES (NEW."id", 'The new id.')
            false | SET NEW.id2 = NEW.id
            false | INSERT INTO log VALUES (1, NEW.id)
            false | BEGIN CALL p(); IF NEW.id = 1 THEN DO 1; END IF; END
            """)
    void findsWhereATriggerSetsAColumn(boolean sets, String body) {
        assertThat(new ProgramSummary(body).maySetNew("id")).isEqualTo(sets);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            true  | orders | PREPARE s FROM 'TABLE shop.ORDERS'
            true  | a`é    | DELETE FROM `A``É`
            false | orders | DELETE FROM old_orders, orders$2
            """)
    void findsAWholeWordAnywhere(boolean found, String word, String body) {
        assertThat(BodySearch.hasWord(body, word)).isEqualTo(found);
    }

    @Test
    void findsTheAliasesOfAViewsColumns() {
        assertThat(ViewAliases.of("select `s`.`t`.`ID` AS `Key`,`s`.`t`.`n` AS `m` from `s`.`t`", Set.of("id")))
                .containsExactly("key");
        assertThat(ViewAliases.of("select 'it's' AS `a`,`t`.`id` AS `b` from `t`", Set.of("id")))
                .contains("b");
    }

    @Test
    void findsUserVariablesOutsideStrings() {
        assertThat(NameScanner.userVariables("CONCAT(@né, '@a', @@b, @`c ``d`)", MYSQL))
                .containsExactly(
                        new NameScanner.UserVariable("né", 7, 10), new NameScanner.UserVariable("c `d", 23, 31));
    }
}
