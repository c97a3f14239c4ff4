package io.coldgate.execution.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.value.Charsets;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import java.math.BigInteger;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Asks the server for a session's settings, in one query. */
public final class SessionStateReader {
    private static final Pattern OFFSET = Pattern.compile("[+-]\\d\\d:\\d\\d");

    private SessionStateReader() {}

    public static SessionState read(Backend backend, ServerVersion version) {
        List<ResultColumn> columns = new ArrayList<>();
        return read(version, columns, sql -> {
            try (Reply reply = backend.query(sql)) {
                columns.addAll(reply.columns());
                return reply.nextRow();
            }
        });
    }

    /** Asks through a function that runs a query, and gives its first row or null. */
    public static SessionState read(ServerVersion version, Function<RawSql, byte[] @Nullable []> firstRow) {
        return read(version, List.of(), firstRow);
    }

    /** @param columns has the first query's columns once that has run, unless the caller cannot tell them */
    private static SessionState read(
            ServerVersion version, List<ResultColumn> columns, Function<RawSql, byte[] @Nullable []> firstRow) {
        List<String> expressions = List.of(
                "CONVERT(DATABASE() USING utf8mb4)",
                "@@character_set_client",
                "@@character_set_connection",
                "@@character_set_results",
                "@@sql_mode",
                "IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)",
                "@@sql_select_limit",
                "@@" + SessionState.isolationVariable(version),
                "@@max_allowed_packet",
                version.mariaDb() ? "ROUND(@@max_statement_time * 1000)" : "@@max_execution_time",
                "@@foreign_key_checks + 0",
                "@@innodb_read_only + 0",
                version.hasSnapshotIsolation() ? "@@innodb_snapshot_isolation + 0" : "0",
                "@@div_precision_increment");
        RawSql sql = RawSql.of(expressions.stream()
                .map(value -> "CAST(CONVERT(" + value + " USING utf8mb4) AS BINARY)")
                .collect(joining(", ", "SELECT ", ", _latin1'' LIMIT 1")));
        List<@Nullable String> values = new ArrayList<>();
        for (byte[] cell : requireNonNull(firstRow.apply(sql))) {
            values.add(cell == null ? null : new String(cell, UTF_8));
        }
        IntFunction<String> value = i -> Objects.requireNonNullElse(values.get(i), "");
        Set<String> mode = Set.of(value.apply(4).split(","));
        String zone = value.apply(5);
        String results = values.get(3);
        return new SessionState(
                new Dialect(
                        version,
                        Charsets.canonical(value.apply(1)),
                        mode.contains("ANSI_QUOTES"),
                        !mode.contains("NO_BACKSLASH_ESCAPES"),
                        mode.contains("PIPES_AS_CONCAT"),
                        mode.contains("HIGH_NOT_PRECEDENCE")),
                values.get(0),
                Charsets.canonical(value.apply(2)),
                results == null || results.isEmpty() || results.equals("binary") ? null : Charsets.canonical(results),
                mode,
                zone.equalsIgnoreCase("UTC")
                        ? ZoneOffset.UTC
                        : OFFSET.matcher(zone).matches() ? ZoneOffset.of(zone) : null,
                new BigInteger(value.apply(6))
                        .min(BigInteger.valueOf(Long.MAX_VALUE))
                        .longValueExact(),
                value.apply(7),
                Long.parseLong(value.apply(8)),
                Long.parseLong(value.apply(9)),
                value.apply(10).equals("1"),
                value.apply(11).equals("1") && isOn(firstRow, "aurora_read_replica_read_committed"),
                value.apply(12).equals("1"),
                columns.size() <= expressions.size()
                        ? null
                        : new SessionState.ResultFormat(
                                value.apply(3),
                                columns.get(expressions.size()).charset(),
                                Integer.parseInt(value.apply(13))));
    }

    /** For a variable that most servers lack. Results may be in a character set of two or four bytes. */
    private static boolean isOn(Function<RawSql, byte[] @Nullable []> firstRow, String variable) {
        byte[][] row = firstRow.apply(RawSql.format("SHOW SESSION VARIABLES LIKE '%s'", variable));
        return row != null && new String(row[1], UTF_8).replace("\0", "").equals("ON");
    }
}
