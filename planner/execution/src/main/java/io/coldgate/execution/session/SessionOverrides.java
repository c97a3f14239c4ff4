package io.coldgate.execution.session;

import static java.util.stream.Collectors.joining;

import io.coldgate.sql.error.SqlError;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** The variables that Coldgate has set on a client's session for one statement, with the values to put back. */
public final class SessionOverrides {
    private final Backend backend;
    private final String variablePrefix;
    private final Map<String, String> restorations = new LinkedHashMap<>();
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
        return restorations.containsKey(variable);
    }

    /** Sets a variable until the statement has been answered. */
    public void set(String variable, String value, String restored) {
        restorations.putIfAbsent(variable, restored);
        backend.query("SET " + variable + " = " + value).close();
    }

    /** Sets several variables, the server's or the user's, until the statement has been answered. */
    public void setAll(Map<String, String> settings) {
        Map<String, String> saved = new LinkedHashMap<>();
        settings.keySet()
                .forEach(name -> saved.put(name, variablePrefix + "was_" + (restorations.size() + saved.size())));
        backend.query(Stream.concat(
                                saved.entrySet().stream()
                                        .map(each -> each.getValue() + " = "
                                                + (each.getKey().startsWith("@") ? "" : "@@") + each.getKey()),
                                settings.entrySet().stream().map(each -> each.getKey() + " = " + each.getValue()))
                        .collect(joining(", ", "SET ", "")))
                .close();
        restorations.putAll(saved);
        saved.values().forEach(variable -> restorations.put(variable, "NULL"));
    }

    /** A user variable that nothing has used yet. */
    public String freshVariable() {
        return variablePrefix + restorations.size();
    }

    /** Frees the variables that {@link #freshVariable} named, for another try at the statement. */
    public void releaseVariables() {
        List<String> used = restorations.keySet().stream()
                .filter(name -> name.startsWith("@"))
                .toList();
        if (!used.isEmpty()) {
            backend.query(used.stream().map(name -> name + " = NULL").collect(joining(", ", "SET ", "")))
                    .close();
        }
    }

    /** Runs the rest of a lone read in one snapshot. The read must not look at {@code @@autocommit}, which is then off. */
    public void holdSnapshot() {
        backend.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ").close();
        set("autocommit", "0", "1");
        holdsSnapshot = true;
    }

    /** Puts the session back as the client left it, or ends it. */
    void close() {
        if (restorations.isEmpty()) {
            return;
        }
        String sql = restorations.entrySet().stream()
                .map(entry -> entry.getKey() + " = " + entry.getValue())
                .collect(joining(", ", "SET ", ""));
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                if (holdsSnapshot) {
                    backend.query("COMMIT AND NO CHAIN NO RELEASE").close();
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
}
