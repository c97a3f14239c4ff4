package io.coldgate.execution.session;

import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** The variables that Coldgate has set on a client's session for one statement, with the values to put back. */
public final class SessionOverrides {
    private final Backend backend;
    private final String variablePrefix;
    private final Map<RawSql, RawSql> restorations = new LinkedHashMap<>();
    private int parts;
    private boolean holdsSnapshot;

    SessionOverrides(Backend backend) {
        this(backend, "@_coldgate_");
    }

    private SessionOverrides(Backend backend, String variablePrefix) {
        this.backend = backend;
        this.variablePrefix = variablePrefix;
    }

    /** Overrides that end sooner than these, and whose user variables have names of their own. */
    SessionOverrides nested() {
        return new SessionOverrides(backend, variablePrefix + parts++ + "_");
    }

    boolean has(String variable) {
        return restorations.containsKey(RawSql.of(variable));
    }

    /** Sets a variable until the statement has been answered. */
    public void set(String variable, String value, String restored) {
        restorations.putIfAbsent(RawSql.of(variable), RawSql.of(restored));
        backend.query(RawSql.format("SET %s = %s", variable, value)).close();
    }

    /** Sets several variables, the server's or the user's, until the statement has been answered. */
    public void setAll(Map<String, String> settings) {
        Map<RawSql, RawSql> typed = new LinkedHashMap<>();
        settings.forEach((name, value) -> typed.put(RawSql.of(name), RawSql.of(value)));
        setAllAsTyped(typed);
    }

    /** As {@link #setAll}, for names and values from the client's statement. */
    void setAllAsTyped(Map<RawSql, RawSql> settings) {
        Map<RawSql, RawSql> saved = new LinkedHashMap<>();
        settings.keySet()
                .forEach(name ->
                        saved.put(name, RawSql.format("%swas_%s", variablePrefix, restorations.size() + saved.size())));
        backend.query(set(Stream.concat(
                        saved.entrySet().stream()
                                .map(each -> RawSql.format(
                                        "%s = %s%s",
                                        each.getValue(), isUserVariable(each.getKey()) ? "" : "@@", each.getKey())),
                        assignments(settings))))
                .close();
        saved.forEach((name, variable) -> restorations.putIfAbsent(
                isUserVariable(name) ? name : RawSql.of(name.chars().toLowerCase(Locale.ROOT)), variable));
        saved.values().forEach(variable -> restorations.put(variable, RawSql.of("NULL")));
    }

    /** A user variable that nothing has used yet. */
    public String freshVariable() {
        return variablePrefix + restorations.size();
    }

    /** Frees the variables that {@link #freshVariable} named, for another try at the statement. */
    public void releaseVariables() {
        List<RawSql> used = restorations.keySet().stream()
                .filter(SessionOverrides::isUserVariable)
                .toList();
        if (!used.isEmpty()) {
            backend.query(set(used.stream().map(name -> name.concat(" = NULL"))))
                    .close();
        }
    }

    /** Runs the rest of a lone read in one snapshot. The read must not look at {@code @@autocommit}, which is then off. */
    public void holdSnapshot() {
        backend.query(RawSql.of("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))
                .close();
        set("autocommit", "0", "1");
        holdsSnapshot = true;
    }

    /** Puts the session back as the client left it, or ends it. */
    void close() {
        if (restorations.isEmpty()) {
            return;
        }
        RawSql sql = set(assignments(restorations));
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                if (holdsSnapshot) {
                    backend.query(RawSql.of("COMMIT AND NO CHAIN NO RELEASE")).close();
                }
                backend.query(sql).close();
                return;
            } catch (SqlError e) {
                // A KILL QUERY meant for the statement can land here instead.
                LoggerFactory.getLogger(SessionOverrides.class)
                        .debug("could not restore the session: error {}", e.code());
            }
        }
        backend.abort();
    }

    private static boolean isUserVariable(RawSql name) {
        return name.chars().startsWith("@");
    }

    private static Stream<RawSql> assignments(Map<RawSql, RawSql> values) {
        return values.entrySet().stream().map(each -> RawSql.format("%s = %s", each.getKey(), each.getValue()));
    }

    private static RawSql set(Stream<RawSql> assignments) {
        return assignments.collect(RawSql.joining(", ", "SET ", ""));
    }
}
