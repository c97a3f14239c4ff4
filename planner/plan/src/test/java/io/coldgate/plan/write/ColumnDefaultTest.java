package io.coldgate.plan.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.plan.constant.Constant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnDefaultTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            true  | int         | NULL                            | NULL
            true  | decimal(4,1) | -1.5                           | -1.5
            true  | varchar(40) | 'it''s'                         | it's
            true  | varchar(40) | 'größe'                         | größe
            true  | varchar(40) | 'uuid()'                        | uuid()
            true  | varchar(40) | 'a?'                            | OPAQUE
            true  | int         | (`a` + 1)                       | OPAQUE
            true  | datetime(3) | current_timestamp(3)            | CURRENT_TIMESTAMP
            true  | datetime    | utc_timestamp()                 | OPAQUE
            true  | binary(16)  | unhex(replace(uuid(),'-',''))   | UUID
            true  | bigint      | uuid_short() MOD 10             | OPAQUE
            false | varchar(40) | NULL                            | NULL as text
            false | varchar(40) | ""                              | ""
            false | varchar(40) | it's /* plain                   | it's /* plain
            false | int         | `a`                             | OPAQUE
            false | timestamp   | CURRENT_TIMESTAMP               | CURRENT_TIMESTAMP
            false | binary(16)  | uuid_to_bin(uuid(),1)           | UUID
            false | varchar(40) | replace(uuid(),_utf8mb4\\'-\\',_utf8mb4\\'\\') | UUID
            false | varchar(40) | left(uuid(),2)                  | OPAQUE
            """)
    void readsADefaultAsInformationSchemaPrintsIt(boolean mariaDb, String type, String printed, String expected) {
        ColumnType parsed = ColumnType.parse(type, type.startsWith("varchar") ? "utf8mb4_bin" : null)
                .orElseThrow();
        ColumnDefault found = ColumnDefault.of(
                new Column(1, 0, "c", parsed, true, false),
                printed,
                new ServerVersion(mariaDb, mariaDb ? 101_119 : 80_402));
        assertThat(describe(found)).isEqualTo(expected);
    }

    private static String describe(ColumnDefault found) {
        if (found.constant() instanceof Constant.Text text) {
            return text.value().equals("NULL") ? "NULL as text" : text.value();
        }
        return (found.source() == ColumnDefault.Source.CONSTANT ? found.constant() : found.source()).toString();
    }
}
