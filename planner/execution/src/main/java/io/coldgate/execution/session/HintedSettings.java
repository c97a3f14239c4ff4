package io.coldgate.execution.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.coldgate.core.mysql.Sql;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.SettingHint;
import io.coldgate.sql.text.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The values that MySQL's SET_VAR hints give to variables that the gateway follows. They are set on the session for the
 * whole statement, so that the gateway's own queries, and its choice of archived rows, see them too.
 *
 * @param statement the statement to answer under them
 */
public record HintedSettings(Map<RawSql, RawSql> values, Statement statement) {
    private static final String MODE = "sql_mode";
    private static final Set<String> STRINGS = Set.of(MODE, "time_zone");

    /** The server parses a statement before it applies the hints, but after it has applied the session's settings. */
    private static final Set<String> PARSING_MODES = Keywords.of(
            "ANSI_QUOTES PIPES_AS_CONCAT NO_BACKSLASH_ESCAPES HIGH_NOT_PRECEDENCE IGNORE_SPACE REAL_AS_FLOAT");

    /** Has the server apply the hint to a query for the variables, so that it decides which values are valid. */
    public static HintedSettings of(Statement sql, StatementContext context) {
        List<SettingHint> hints = SettingHint.in(sql);
        if (hints.isEmpty()) {
            return new HintedSettings(Map.of(), sql);
        } else if (hints.size() > 1) {
            throw Refusal.SESSION_SETTING.of("SET_VAR in several comments; put the hints in one");
        }
        SettingHint hint = hints.get(0);
        List<String> variables = hint.settings().stream()
                .map(SettingHint.Setting::variable)
                .distinct()
                .toList();
        byte[][] row = context.rows(variables.stream()
                        .map(variable -> RawSql.format("CAST(@@%s AS BINARY)", variable))
                        .collect(RawSql.joining(", ", RawSql.format("SELECT %s", hint.comment()), " LIMIT 1")))
                .get(0);
        Map<RawSql, RawSql> values = new LinkedHashMap<>();
        for (int i = 0; i < row.length; i++) {
            String variable = variables.get(i);
            String value = new String(requireNonNull(row[i]), UTF_8);
            if (variable.equals(MODE)) {
                requireSameParsing(Set.of(value.split(",")), context.state().sqlMode());
            }
            values.put(RawSql.of(variable), RawSql.of(STRINGS.contains(variable) ? Sql.string(value) : value));
        }
        // Staging may have to relax the mode, which the hint would undo. Otherwise it stays, for the server to warn of.
        return new HintedSettings(values, variables.contains(MODE) ? hint.removedFrom(sql) : sql);
    }

    private static void requireSameParsing(Set<String> hinted, Set<String> session) {
        for (String mode : PARSING_MODES) {
            if (hinted.contains(mode) != session.contains(mode)) {
                throw Refusal.SESSION_SETTING.of("a SET_VAR hint that changes " + mode + "; set it for the session");
            }
        }
    }
}
