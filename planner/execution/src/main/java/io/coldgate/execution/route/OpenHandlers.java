package io.coldgate.execution.route;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.SessionCommand.HandlerCommand;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** A session's open HANDLERs. One that was opened before its table's first purge is read by an alias that names no table. */
final class OpenHandlers {
    private final Map<String, Set<TableName>> tables = new HashMap<>();

    /** Takes note of a statement that is about to run, and throws if it reads an archived table through a handler. */
    void follow(RawSql text, RoutingDecision decision) {
        if (!decision.summary().verb().equals("HANDLER")) {
            return;
        }
        if (!(new Statement(text, decision.summary().dialect()).root() instanceof HandlerCommand command)) {
            return;
        }
        TableName name = command.name().resolve(decision.schema());
        if (command.action().equals("OPEN")) {
            // Whether the server accepts it is not known here, so an alias may stand for several tables.
            tables.computeIfAbsent(
                            lowerCase(Objects.requireNonNullElse(command.alias(), name.name())),
                            unused -> new HashSet<>())
                    .add(name);
        } else if (command.action().equals("CLOSE")) {
            tables.remove(lowerCase(name.name()));
        } else {
            for (TableName table : tables.getOrDefault(lowerCase(name.name()), Set.of())) {
                if (decision.catalog().archived(table) != null) {
                    throw Refusal.UNSEEN.of("HANDLER", table);
                }
            }
        }
    }

    private static String lowerCase(String alias) {
        return alias.toLowerCase(Locale.ROOT);
    }
}
