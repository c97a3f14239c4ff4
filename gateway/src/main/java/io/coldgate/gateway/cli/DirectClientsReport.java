package io.coldgate.gateway.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.RelayedSessions;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.gateway.text.TextTable;
import io.coldgate.jobs.access.DirectSessions;
import java.io.PrintWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The part of {@code check} that lists who reaches one server without a gateway. */
record DirectClientsReport(
        ServerSettings server,
        List<RelayedSessions.Client> clients,
        @Nullable String unknown) {
    /** Of the shard's server, and then of each replica. */
    static List<DirectClientsReport> of(Shard shard) {
        return DirectSessions.of(shard, (client, grants) -> true).stream()
                .map(found -> new DirectClientsReport(found.server(), found.clients(), found.unknown()))
                .toList();
    }

    void print(PrintWriter out, String prefix) {
        long connections =
                clients.stream().mapToLong(RelayedSessions.Client::connections).sum();
        out.println(prefix + "connected directly to " + server.address() + ", not through a gateway: "
                + (unknown != null
                        ? "unknown. " + unknown
                        : clients.isEmpty() ? "nobody at this moment" : HumanNumbers.count(connections, "connection")));
        if (!clients.isEmpty()) {
            TextTable.print(
                    out,
                    "  ",
                    clients.stream()
                            .map(client -> List.of(
                                    client.user() + "@" + client.host(),
                                    HumanNumbers.count(client.connections()),
                                    client.schema() == null ? "" : "using " + client.schema()))
                            .toList());
        }
        out.println();
    }

    void fill(ObjectNode entry) {
        ArrayNode list =
                entry.put("server", server.address()).put("unknown", unknown).putArray("clients");
        clients.forEach(client -> list.addObject()
                .put("user", client.user())
                .put("host", client.host())
                .put("schema", client.schema())
                .put("connections", client.connections()));
    }
}
