package io.coldgate.plan.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.scan.DiagnosticItem;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProgramDiagnosticReadsTest {
    private static StoredProgram procedure(String name, String body) {
        return new StoredProgram(StoredProgram.Kind.PROCEDURE, new TableName("app", name), body, null, null);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            [ROW_COUNT]  | SELECT ROW_COUNT /* why */ ()
            [ROW_COUNT]  | INSERT INTO log VALUES (ROW_COUNT())
            [ROW_COUNT]  | BEGIN IF a THEN UPDATE t SET v = 1; END IF; SELECT ROW_COUNT(); END
            [ROW_COUNT]  | BEGIN IF a THEN UPDATE t SET v = 1; ELSE SELECT ROW_COUNT(); END IF; END
            [ROW_COUNT]  | BEGIN DECLARE EXIT HANDLER FOR 1062 BEGIN DELETE FROM t; END; GET DIAGNOSTICS n = ROW_COUNT; END
            [ROW_COUNT]  | CALL reader()
            [ROW_COUNT]  | DELETE FROM audited
            [FOUND_ROWS] | BEGIN DELETE FROM t; SELECT FOUND_ROWS(); END
            [CONDITIONS] | SHOW COUNT(*) WARNINGS
            []           | SELECT row_count, errors FROM audited
            []           | BEGIN /* first */ UPDATE t SET v = 1; IF a THEN SET b = 1; END IF; CALL reader(); END
            []           | BEGIN IF a THEN UPDATE t SET v = 1; SELECT ROW_COUNT(); END IF; END
            []           | REPEAT DELETE FROM t LIMIT 9; UNTIL ROW_COUNT() = 0 END REPEAT
            []           | BEGIN SELECT SQL_CALC_FOUND_ROWS * FROM t; SELECT FOUND_ROWS(); END
            []           | BEGIN DECLARE EXIT HANDLER FOR 1062 BEGIN ROLLBACK; GET DIAGNOSTICS CONDITION 1 e = MYSQL_ERRNO; END; END
            """)
    void aValueIsInheritedUnlessEveryPathSetsItFirst(String inherited, String body) {
        Set<DiagnosticItem> items = EnumSet.noneOf(DiagnosticItem.class);
        new ProgramDiagnosticReads(List.of(
                        procedure("tested", body),
                        procedure("reader", "SET @n = ROW_COUNT()"),
                        new StoredProgram(
                                StoredProgram.Kind.TRIGGER,
                                new TableName("app", "audit"),
                                "CALL reader()",
                                new TableName("app", "audited"),
                                "DELETE")))
                .addThoseOf("Tested", false, items);
        assertThat(items).hasToString(inherited);
    }
}
