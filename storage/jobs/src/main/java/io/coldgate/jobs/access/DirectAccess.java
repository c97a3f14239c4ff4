package io.coldgate.jobs.access;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.archive.dependents.TableDependents;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.RelayedSessions;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.Blocker;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Finds the clients that can bypass the gateway and reach a table. They would read and change its hot rows alone. */
public final class DirectAccess {
    private static final Set<String> WRITING = Set.of("insert", "update", "delete");
    private static final Set<String> ROWS = Set.of("select", "insert", "update", "delete");
    private static final Set<String> ANY = Set.of("select", "insert", "update", "delete", "alter", "drop");

    private DirectAccess() {}

    /** Each way to the table's rows: the table, its views and routines, and writes that cascade or fire a trigger. */
    public static List<GrantTables.Access> ways(TableName table, TableDependents dependents) {
        List<GrantTables.Access> ways = new ArrayList<>(List.of(new GrantTables.Access(table, ANY)));
        dependents.programs().stream()
                .filter(StoredProgram::usedByName)
                .forEach(program -> ways.add(new GrantTables.Access(
                        program.name(), program.kind() == StoredProgram.Kind.VIEW ? ROWS : Set.of("execute"))));
        dependents.writePaths().forEach(path -> ways.add(new GrantTables.Access(path.target(), WRITING)));
        return ways;
    }

    /** Each account is {@code user@host}, where the host is a pattern for the client's. */
    public static boolean isAmong(RelayedSessions.Client client, Set<String> accounts) {
        return accounts.stream().anyMatch(account -> {
            int at = account.lastIndexOf('@');
            return account.substring(0, at).equals(client.user())
                    && GrantTables.like(account.substring(at + 1), client.host());
        });
    }

    /** One for each user that can reach the table on a server, and is not acknowledged. */
    public static List<Blocker> blockers(Shard shard, TableSettings table, TableDependents dependents) {
        List<GrantTables.Access> ways = ways(table.name(), dependents);
        List<Blocker> blockers = new ArrayList<>();
        for (DirectSessions found : DirectSessions.of(
                shard,
                (client, grants) -> !isAmong(client, table.directClients())
                        && grants.of(client).test(ways))) {
            // A purge waits for a replica that is down.
            if (found.unknown() != null && !found.down()) {
                blockers.add(new Blocker(
                        "the clients of " + found.server().address() + " cannot be listed", found.unknown()));
            }
            found.clients().stream()
                    .collect(Collectors.groupingBy(RelayedSessions.Client::user, TreeMap::new, Collectors.toList()))
                    .forEach((user, clients) -> blockers.add(blocker(shard, found, user, clients)));
        }
        return blockers;
    }

    private static Blocker blocker(
            Shard shard, DirectSessions found, String user, List<RelayedSessions.Client> clients) {
        String here = shard.server()
                .call(db -> db.strings("SELECT SUBSTRING_INDEX(USER(), '@', -1)"))
                .get(0);
        String sql = confinement(found.grants(), new GrantTables.Account(user, here), clients);
        return new Blocker(
                clients.stream()
                                .map(client -> user + "@" + client.host())
                                .distinct()
                                .collect(joining(", "))
                        + " is connected directly to " + found.server().address()
                        + " and can use the table, so it would miss the purged rows",
                "point it at the gateway"
                        + (sql.isEmpty()
                                ? ""
                                : ", and confine it to the gateway's address (" + here
                                        + ", if that runs on this machine): " + sql)
                        + "; or accept that by adding to the configuration: direct_clients: [" + yaml(user) + "]");
    }

    /**
     * The statements that leave the user one account, which admits the gateway's address alone. Empty if that is so
     * already.
     */
    private static String confinement(
            GrantTables grants, GrantTables.Account confined, List<RelayedSessions.Client> clients) {
        List<String> statements = new ArrayList<>();
        clients.stream()
                .flatMap(client -> grants.accountsOf(client).stream())
                .distinct()
                .filter(account -> !account.equals(confined))
                .forEach(account -> statements.add(
                        statements.isEmpty() && !grants.has(confined)
                                ? "RENAME USER " + account.sql() + " TO " + confined.sql()
                                : "ALTER USER " + account.sql() + " ACCOUNT LOCK"));
        return String.join("; ", statements);
    }

    /**
     * Spells a user name for the configuration file. A name with {@code @} in it needs its host, or would be read as
     * having one.
     */
    private static String yaml(String user) {
        return user.matches("[\\w.-]+") ? user : Json.text("`" + user + "`@%");
    }
}
