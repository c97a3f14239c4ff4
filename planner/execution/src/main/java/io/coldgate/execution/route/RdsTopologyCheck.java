package io.coldgate.execution.route;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.plan.catalog.RdsTopologyTables;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps clients from learning the addresses of a cluster's instances. AWS's drivers read them from these tables, and after a
 * failover connect straight to an instance, where archived rows are missing. Other columns, such as the lag, can be read.
 */
public final class RdsTopologyCheck {
    private static final Set<String> ADDRESSES = Set.of("server_id", "endpoint");

    private RdsTopologyCheck() {}

    /** @param typed the text of a read */
    static void requireNoAddresses(RoutingDecision decision, RawSql typed, StatementContext context) {
        if (decision.catalog().tables().isEmpty()) {
            return;
        }
        decision.summary().watched().stream()
                .flatMap(name -> Stream.ofNullable(name.in(decision.schema())))
                .map(TableName::lowerCase)
                .filter(RdsTopologyTables::contains)
                .findFirst()
                .filter(table -> context.describe(typed).stream()
                        .flatMap(column -> column.names().subList(4, 6).stream())
                        .anyMatch(name -> ADDRESSES.contains(name.chars().toLowerCase(Locale.ROOT))))
                .ifPresent(table -> {
                    throw Refusal.TOPOLOGY.of(table);
                });
    }
}
