package io.coldgate.jobs.access;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.RelayedSessions;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Who is connected to one server without a gateway, at this moment.
 *
 * @param unknown why they cannot be listed
 * @param down whether that is because the server is a replica that gives no connection
 */
public record DirectSessions(
        ServerSettings server,
        List<RelayedSessions.Client> clients,
        GrantTables grants,
        @Nullable String unknown,
        boolean down) {
    /** Of the shard's server, and then of each replica. Only the clients that are {@code wanted} are listed. */
    public static List<DirectSessions> of(Shard shard, BiPredicate<RelayedSessions.Client, GrantTables> wanted) {
        List<DirectSessions> all = new ArrayList<>(List.of(of(shard.server(), wanted)));
        // A replica's entry may name another account than the shard's, which is Coldgate's there too.
        BiPredicate<RelayedSessions.Client, GrantTables> foreign = (client, grants) ->
                !client.user().equals(shard.server().settings().user());
        for (ServerSettings settings : shard.replicas()) {
            try (Server replica = new Server(settings)) {
                all.add(
                        replica.call(Grants::hasProcess)
                                ? of(replica, foreign.and(wanted))
                                : new DirectSessions(
                                        settings,
                                        List.of(),
                                        new GrantTables(replica),
                                        replica.call(db -> Grants.needed(db, "PROCESS", null))
                                                .getMessage(),
                                        false));
            } catch (DatabaseException e) {
                all.add(new DirectSessions(settings, List.of(), all.get(0).grants(), e.getMessage(), true));
            }
        }
        return all;
    }

    private static DirectSessions of(Server server, BiPredicate<RelayedSessions.Client, GrantTables> wanted) {
        GrantTables grants = new GrantTables(server);
        return new DirectSessions(
                server.settings(),
                RelayedSessions.direct(server, client -> wanted.test(client, grants)),
                grants,
                null,
                false);
    }
}
