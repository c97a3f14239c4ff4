package io.coldgate.sql.function;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.sql.function.SqlFunction.ArgumentUse;
import io.coldgate.sql.function.SqlFunction.Trait;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.testing.Dialects;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FunctionRegistryTest {
    private static Call call(String sql) {
        return (Call) Statement.ofExpression(RawSql.of(sql), Dialects.MARIADB).root();
    }

    @Test
    void theParserReadsEachNameAsACallOfItsFunction() {
        assertThat(FunctionRegistry.all())
                .hasSizeGreaterThan(200)
                .allSatisfy(function -> assertThat(
                                FunctionRegistry.find(call(function.name().toLowerCase(Locale.ROOT) + "(a, b)")))
                        .isSameAs(function));
    }

    @Test
    void eachFunctionThatNeedsNoParenthesesIsListedAsReadingTheClockOrTheSession() {
        assertThat(Keywords.NILADIC)
                .allSatisfy(name ->
                        assertThat(FunctionRegistry.volatility(call(name))).isIn(Volatility.CLOCK, Volatility.SESSION));
    }

    @Test
    void traitsAgreeWithVolatilityAndWithEachOther() {
        Set<Trait> precisions = Set.of(Trait.READS_DAY, Trait.READS_HOUR, Trait.READS_MINUTE);
        for (SqlFunction function : FunctionRegistry.all()) {
            long read = precisions.stream().filter(function::has).count();
            assertThat(read).as(function.name()).isLessThan(2);
            if (function.has(Trait.NEVER_REPEATS)) {
                assertThat(function.volatility()).as(function.name()).isEqualTo(Volatility.VOLATILE);
            }
            if (read > 0 || function.has(Trait.MONOTONIC) || function.has(Trait.SHIFTS_DATE)) {
                assertThat(function.volatility()).as(function.name()).isEqualTo(Volatility.IMMUTABLE);
                assertThat(function.kind()).as(function.name()).isEqualTo(SqlFunction.Kind.SCALAR);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CEIL CEILING",
                "POW POWER",
                "UPPER UCASE",
                "LOWER LCASE",
                "MID SUBSTR SUBSTRING",
                "DAY DAYOFMONTH",
                "SHA SHA1",
                "CHAR_LENGTH CHARACTER_LENGTH",
                "STD STDDEV STDDEV_POP",
                "NOW CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP",
                "CURDATE CURRENT_DATE",
                "CURTIME CURRENT_TIME",
                "DATABASE SCHEMA",
                "USER SESSION_USER SYSTEM_USER"
            })
    void synonymsHaveTheSameFacts(String names) {
        List<SqlFunction> functions =
                Stream.of(names.split(" ")).map(FunctionRegistry::find).toList();
        assertThat(functions)
                .allSatisfy(function -> assertThat(function)
                        .usingRecursiveComparison()
                        .ignoringFields("name")
                        .isEqualTo(functions.get(0)));
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            abs(a),            IMMUTABLE
            NOW(),             CLOCK
            SYSDATE(),         VOLATILE
            RAND(1),           VOLATILE
            NEXT VALUE FOR s,  VOLATILE
            UNIX_TIMESTAMP(),  CLOCK
            UNIX_TIMESTAMP(a), IMMUTABLE
            LAST_INSERT_ID(),  SESSION
            LAST_INSERT_ID(a), VOLATILE
            shop.abs(a),
            unlisted(a),
            """)
    void knowsWhatACallDependsOn(String sql, Volatility expected) {
        assertThat(FunctionRegistry.volatility(call(sql))).isEqualTo(expected);
    }

    @Test
    void theLastUseHoldsForFurtherArguments() {
        assertThat(IntStream.range(0, 4).mapToObj(FunctionRegistry.find("ELT")::useOf))
                .containsExactly(ArgumentUse.NUMBER, ArgumentUse.STRING, ArgumentUse.STRING, ArgumentUse.STRING);
    }
}
