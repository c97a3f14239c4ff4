package io.coldgate.sql.lexer;

import java.util.Set;

/** Sets of SQL words. */
public final class Keywords {
    /** The words that both servers reserve, as far as they can stand beside a name in a query. */
    public static final Set<String> RESERVED = of("""
            ALL AND AS ASC BETWEEN BINARY BOTH BY CASE COLLATE CROSS CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER
            DEFAULT DELAYED DESC DISTINCT DISTINCTROW DIV DUAL ELSE EXCEPT EXISTS FALSE FETCH FOR FORCE FROM GROUP HAVING
            HIGH_PRIORITY IGNORE IN INNER INTERSECT INTERVAL INTO IS JOIN LEADING LEFT LIKE LIMIT LOCALTIME LOCALTIMESTAMP LOCK
            LOW_PRIORITY MOD NATURAL NOT NULL ON OR ORDER OUTER OVER PARTITION PROCEDURE REGEXP RIGHT RLIKE SELECT SEPARATOR
            SET SQL_BIG_RESULT SQL_CALC_FOUND_ROWS SQL_SMALL_RESULT STRAIGHT_JOIN TABLE THEN TRAILING TRUE UNION UPDATE USE USING
            UTC_DATE UTC_TIME UTC_TIMESTAMP VALUES WHEN WHERE WITH XOR""");

    /** The functions that can be called without parentheses. On MySQL, CURRENT_ROLE cannot. */
    public static final Set<String> NILADIC = of("""
            CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP UTC_DATE UTC_TIME UTC_TIMESTAMP CURRENT_USER
            CURRENT_ROLE""");

    /** The words that can stand between SELECT and its list. */
    public static final Set<String> SELECT_OPTIONS = of("""
            ALL DISTINCT DISTINCTROW HIGH_PRIORITY STRAIGHT_JOIN SQL_SMALL_RESULT SQL_BIG_RESULT SQL_BUFFER_RESULT SQL_CACHE
            SQL_NO_CACHE SQL_CALC_FOUND_ROWS""");

    public static final Set<String> COMPARISONS = of("= <> != < <= > >= <=>");

    public static final Set<String> ARITHMETIC = of("+ - * / % DIV MOD & | ^ ~ << >> !");

    public static final Set<String> TIME_UNITS = of("""
            MICROSECOND SECOND MINUTE HOUR DAY WEEK MONTH QUARTER YEAR SECOND_MICROSECOND MINUTE_MICROSECOND MINUTE_SECOND
            HOUR_MICROSECOND HOUR_SECOND HOUR_MINUTE DAY_MICROSECOND DAY_SECOND DAY_MINUTE DAY_HOUR YEAR_MONTH""");

    public static final Set<String> AGGREGATES = of("""
            AVG BIT_AND BIT_OR BIT_XOR COUNT GROUP_CONCAT JSON_ARRAYAGG JSON_OBJECTAGG MAX MIN STD STDDEV STDDEV_POP
            STDDEV_SAMP ST_COLLECT SUM VARIANCE VAR_POP VAR_SAMP""");

    /** Functions that read the statement's clock. All but NOW and the CUR forms may be written without parentheses. */
    public static final Set<String> CLOCK = of("""
            NOW CURDATE CURTIME CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP UTC_DATE UTC_TIME
            UTC_TIMESTAMP UNIX_TIMESTAMP""");

    /** Built-in functions whose result can change between two calls in one statement, or that have an effect. */
    public static final Set<String> VOLATILE = of("""
            RAND RANDOM_BYTES UUID UUID_SHORT SYS_GUID SYSDATE SLEEP BENCHMARK GET_LOCK RELEASE_LOCK LAST_INSERT_ID NEXTVAL
            SETVAL ROWNUM""");

    private Keywords() {}

    public static Set<String> of(String words) {
        return Set.of(words.split("\\s+"));
    }
}
