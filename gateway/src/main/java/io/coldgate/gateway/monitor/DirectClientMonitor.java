package io.coldgate.gateway.monitor;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.dependents.TableDependents;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableNameResolver;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.mysql.RelayedSessions;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.jobs.access.DirectAccess;
import io.coldgate.jobs.access.DirectSessions;
import io.coldgate.jobs.access.GrantTables;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Lists the clients that bypass the gateway and can use one of a shard's archived tables. For one thread at a time. */
final class DirectClientMonitor {
    /**
     * The connections of one user from one host to one server.
     *
     * @param tables those that it can use and is not acknowledged for or, if there is none, all that it can use
     */
    record Client(
            String shard,
            String server,
            String user,
            String host,
            long connections,
            List<TableName> tables,
            boolean acknowledged) {}

    private Map<TableName, List<GrantTables.Access>> ways = Map.of();
    private long waysReadNanos;

    List<Client> read(Shard shard, Configuration configuration, List<ArchivedTable> archives) {
        if (archives.isEmpty()) {
            return List.of();
        }

        Map<TableName, TableSettings> configured = new HashMap<>();
        TableNameResolver.of(shard.server())
                .resolve(configuration.tables())
                .forEach(table -> configured.put(table.name(), table));
        Map<TableName, Set<TableName>> programs = new HashMap<>();
        Map<TableName, Set<String>> accounts = new HashMap<>();
        for (ArchivedTable archive : archives) {
            TableSettings own = configured.get(archive.name());
            programs.put(archive.name(), own == null ? configuration.acknowledged() : own.acknowledged());
            accounts.put(archive.name(), own == null ? configuration.directClients() : own.directClients());
        }
        List<Client> clients = new ArrayList<>();
        for (DirectSessions found : DirectSessions.of(
                shard,
                (client, grants) -> !usable(shard, programs, client, grants).isEmpty())) {
            found.clients().stream()
                    .collect(Collectors.groupingBy(
                            client -> List.of(client.user(), client.host()), LinkedHashMap::new, Collectors.toList()))
                    .values()
                    .forEach(same -> {
                        RelayedSessions.Client client = same.get(0);
                        List<TableName> usable = usable(shard, programs, client, found.grants());
                        List<TableName> unacknowledged = usable.stream()
                                .filter(table -> !DirectAccess.isAmong(client, requireNonNull(accounts.get(table))))
                                .toList();
                        clients.add(new Client(
                                shard.name(),
                                found.server().address(),
                                client.user(),
                                client.host(),
                                same.stream()
                                        .mapToLong(RelayedSessions.Client::connections)
                                        .sum(),
                                unacknowledged.isEmpty() ? usable : unacknowledged,
                                unacknowledged.isEmpty()));
                    });
        }
        return clients;
    }

    /** @param programs each table, with the programs that are acknowledged for it */
    private List<TableName> usable(
            Shard shard, Map<TableName, Set<TableName>> programs, RelayedSessions.Client client, GrantTables grants) {
        // Reading every view and routine is slow on a large server.
        if (!ways.keySet().equals(programs.keySet())
                || System.nanoTime() - waysReadNanos > ShardMonitors.UNASKED_EVERY.toNanos()) {
            ServerObjects objects = shard.server().call(ServerObjects::read);
            ways = programs.entrySet().stream()
                    .collect(Collectors.toMap(
                            Map.Entry::getKey,
                            table -> DirectAccess.ways(
                                    table.getKey(), new TableDependents(objects, table.getKey(), table.getValue()))));
            waysReadNanos = System.nanoTime();
        }
        Predicate<Collection<GrantTables.Access>> allowed = grants.of(client);
        return ways.entrySet().stream()
                .filter(table -> allowed.test(table.getValue()))
                .map(Map.Entry::getKey)
                .sorted(Comparator.comparing(TableName::sql))
                .toList();
    }
}
