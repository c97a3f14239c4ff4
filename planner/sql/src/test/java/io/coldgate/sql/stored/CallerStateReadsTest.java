package io.coldgate.sql.stored;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CallerStateReadsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            SET @a='; select 1'; SET @n=FOUND_ROWS()                                  | [FOUND_ROWS]
            SET @a=1 /* ; select 1 */; SET @n=FOUND_ROWS()                            | [FOUND_ROWS]
            SET @a='it\\'s; select 1'; SET @n=FOUND_ROWS()                            | [FOUND_ROWS]
            SET @a='it's; select 1'; SET @n=FOUND_ROWS()                              | [FOUND_ROWS]
            SET @a='\\'; SET @n=ROW_COUNT(); SET @b=''                                | [ROW_COUNT]
            SET @a='x'; SELECT 1; SET @n=FOUND_ROWS()                                 | []
            BEGIN UPDATE t SET a='then'; RETURN ROW_COUNT() + FOUND_ROWS(); END       | [FOUND_ROWS]
            IF a THEN DELETE FROM t; END IF; RETURN ROW_COUNT /* c */ ()              | [ROW_COUNT]
            SET @a=CASE WHEN b THEN REPLACE (c,d,e) END; RETURN ROW_COUNT()           | [ROW_COUNT]
            PREPARE s FROM 'SELECT @@session.warning_count'                           | [CONDITIONS]
            GET DIAGNOSTICS @n = ROW_COUNT                                            | [ROW_COUNT]
            DECLARE EXIT HANDLER FOR 1062 BEGIN SET @a=1; SHOW WARNINGS; END          | []
            l: BEGIN IF a THEN LEAVE l; END IF; SELECT 1; END; SET @n=FOUND_ROWS()    | [FOUND_ROWS]
            WHILE ROW_COUNT() > 0 DO DELETE FROM t; END WHILE                         | [ROW_COUNT]
            CASE a WHEN 1 THEN SELECT 1; WHEN 2 THEN SET @n=FOUND_ROWS(); END CASE    | [FOUND_ROWS]
            IF a THEN SELECT 1; ELSIF b THEN SET @n=FOUND_ROWS(); END IF              | [FOUND_ROWS]
            GET DIAGNOSTICS @n = NUMBER                                               | [CONDITIONS]
            SELECT 1; IF a THEN DO 1; END IF; SET @n=FOUND_ROWS()                     | []
            SELECT row_count FROM t                                                   | []
            """)
    void findsWhatABodyInherits(String body, String inherited) {
        assertThat(new CallerStateReads(body).inheritedReads((name, writing, items) -> {}))
                .hasToString(inherited);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            BEGIN /* nothing */ END                  | true  | false
            BEGIN SET @a='; delete from t'; END      | true  | false
            BEGIN DELETE FROM t; END                 | false | false
            IF @@autocommit THEN SELECT 1; END IF    | true  | true
            SELECT @@session.`in_transaction`        | false | true
            SELECT @@global.autocommit               | false | false
            """)
    void describesABody(String body, boolean idle, boolean readsTransaction) {
        CallerStateReads reads = new CallerStateReads(body);
        assertThat(reads.mayBeIdle()).isEqualTo(idle);
        assertThat(reads.readsTransactionState()).isEqualTo(readsTransaction);
    }
}
