package io.coldgate.plan.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.value.ColumnType;
import io.coldgate.plan.testing.FakeCollations;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.ColumnDefinition;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnSpecTest {
    private static ColumnSpec spec(String definition, boolean mariaDb) {
        Dialect dialect = new Dialect(new ServerVersion(mariaDb, mariaDb ? 101_119 : 80_402), "utf8mb4", false, true);
        Statement sql = new Statement(RawSql.of("ALTER TABLE t ADD c " + definition), dialect);
        return new ColumnSpec(sql.root().all(ColumnDefinition.class).get(0), dialect);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SERIAL                                   | bigint unsigned       |
            INTEGER(5) ZEROFILL                      | int unsigned zerofill |
            NUMERIC                                  | decimal(10,0)         |
            DOUBLE PRECISION (8, 2)                  | double(8,2)           |
            FLOAT(25)                                | double                |
            NATIONAL CHARACTER VARYING(3)            | varchar(3)            | utf8mb3_general_ci
            NCHAR                                    | char(1)               | utf8mb3_general_ci
            LONG VARBINARY                           | mediumblob            |
            LONG CHAR VARYING ASCII                  | mediumtext            | latin1_general_ci
            CHAR(2) BYTE                             | binary(2)             |
            TEXT(100)                                | text                  | utf8mb4_general_ci
            TEXT(100) CHARSET latin1                 | tinytext              | latin1_general_ci
            VARCHAR(9) COMPRESSED BINARY             | varchar(9)            | utf8mb4_bin
            CHAR(2) NOT NULL COLLATE utf8mb4_bin     | char(2)               | utf8mb4_bin
            ENUM('a ', "it's", x'62')                | enum('a','it''s','b') | utf8mb4_general_ci
            JSON                                     | longtext              | utf8mb4_bin
            """)
    void predictsTheType(String definition, String declared, @Nullable String collation) {
        ColumnType type = spec(definition, true)
                .type(new DefaultCollations(new FakeCollations("utf8mb4_general_ci")), false)
                .orElseThrow();
        assertThat(type.declared()).isEqualTo(declared);
        assertThat(type.family().hasCollation() ? type.collationName() : null).isEqualTo(collation);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            INT NOT NULL                             | NONE       | NONE
            INT DEFAULT NULL                         | NULL       | NULL
            INT DEFAULT -1                           | LITERAL    | LITERAL
            INT DEFAULT (-1)                         | EXPRESSION | LITERAL
            INT DEFAULT (1 + 1)                      | EXPRESSION | EXPRESSION
            BLOB DEFAULT _binary x'00'               | LITERAL    | LITERAL
            DATETIME DEFAULT LOCALTIME(3)            | CLOCK      | CLOCK
            DATETIME DEFAULT (NOW())                 | EXPRESSION | EXPRESSION
            DATETIME DEFAULT UTC_TIMESTAMP           | EXPRESSION | EXPRESSION
            DATETIME ON UPDATE NOW()                 | NONE       | NONE
            """)
    void tellsWhereOldRowsGetTheirValue(String definition, ColumnSpec.Filling onMySql, ColumnSpec.Filling onMariaDb) {
        assertThat(spec(definition, false).filling()).isEqualTo(onMySql);
        assertThat(spec(definition, true).filling()).isEqualTo(onMariaDb);
    }
}
