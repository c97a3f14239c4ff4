package io.coldgate.gateway.monitor;

import io.coldgate.gateway.server.Endpoint;
import io.coldgate.gateway.server.Service;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.TableCatalog;
import io.coldgate.storage.catalog.TableTotals;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.SizeHistory;
import io.coldgate.storage.job.TableLock;
import io.coldgate.storage.job.TableNotes;
import io.coldgate.storage.job.TableSettings;
import io.coldgate.storage.table.TableName;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads one shard's figures from its server, and their history from the store. Neither's outage hides the other. */
final class ShardWatch {
    private static final Duration POINTS_APART = Duration.ofMinutes(1);

    private record Seen(@Nullable ArchivedTable archive, TableTotals totals, boolean working) {}

    /** @param problem the first table's whose notes could not be read or written */
    private record Stored(
            Map<TableName, TableFigures.Notes> notes,
            @Nullable String problem) {}

    private final Service service;
    private final Endpoint endpoint;
    private final Polled<Map<TableName, Seen>> server = new Polled<>(this::readServer);
    private final Polled<Stored> store = new Polled<>(this::readStore);

    ShardWatch(Service service, Endpoint endpoint) {
        this.service = service;
        this.endpoint = endpoint;
    }

    Endpoint endpoint() {
        return endpoint;
    }

    CompletableFuture<Void> refresh(Duration serverAge, Duration storeAge) {
        return server.refresh(serverAge)
                .thenCompose(unused ->
                        problem() == null ? store.refresh(storeAge) : CompletableFuture.completedFuture(null));
    }

    /** Why the figures are old or missing. */
    @Nullable
    String problem() {
        return server.latest().problem();
    }

    /** Whether the first reading has yet to end. */
    boolean pending() {
        return server.latest().value() == null && problem() == null;
    }

    @Nullable
    String storeProblem() {
        Polled.Latest<Stored> latest = store.latest();
        return problem() != null
                ? null
                : latest.problem() != null || latest.value() == null
                        ? latest.problem()
                        : latest.value().problem();
    }

    List<TableFigures> tables() {
        Polled.Latest<Map<TableName, Seen>> latest = server.latest();
        Map<TableName, TableFigures.Notes> notes = notes();
        return seen(latest).values().stream()
                .map(table -> new TableFigures(
                        endpoint.shard(),
                        table.totals(),
                        table.working(),
                        notes.get(table.totals().name()),
                        latest.at(),
                        latest.problem() == null))
                .toList();
    }

    private static Map<TableName, Seen> seen(Polled.Latest<Map<TableName, Seen>> latest) {
        return latest.value() == null ? Map.of() : latest.value();
    }

    private Map<TableName, TableFigures.Notes> notes() {
        Stored stored = store.latest().value();
        return stored == null ? Map.of() : stored.notes();
    }

    private Map<TableName, Seen> readServer() {
        Shard shard = endpoint.reach().reading().shard();
        Map<TableName, Seen> earlier = seen(server.latest());
        return shard.server().call(db -> {
            Map<TableName, Seen> tables = new LinkedHashMap<>();
            for (ArchivedTable table : new TableCatalog(db, shard.name()).all()) {
                Seen before = earlier.get(table.name());
                // A job holds the lock from before its first step until after its last, so one that ends now is not
                // called interrupted.
                boolean working = TableLock.isTaken(db, table.name());
                TableTotals totals = TableTotals.read(db, table, before == null ? null : before.totals());
                tables.put(table.name(), new Seen(table, totals, working || TableLock.isTaken(db, table.name())));
            }
            for (TableSettings table : service.configuration().tables()) {
                tables.computeIfAbsent(
                        table.name(), name -> new Seen(null, TableTotals.plain(db, name), TableLock.isTaken(db, name)));
            }
            tables.keySet().removeAll(Survey.lost(endpoint).keySet());
            return tables;
        });
    }

    private Stored readStore() {
        Shard shard = endpoint.reach().reading().shard();
        Polled.Latest<Map<TableName, Seen>> latest = server.latest();
        Map<TableName, TableFigures.Notes> found = new HashMap<>(notes());
        found.keySet().retainAll(seen(latest).keySet());
        String problem = null;
        for (Seen table : seen(latest).values()) {
            try {
                TableNotes notes = new TableNotes(shard, table.totals().name());
                SizeHistory sizes = notes.sizes();
                found.put(
                        table.totals().name(),
                        new TableFigures.Notes(
                                sizes, table.archive() == null ? null : notes.validation(table.archive())));
                if (table.totals().hotBytes() > 0 && sizes.wants(table.totals(), latest.at(), POINTS_APART)) {
                    notes.save(sizes.plus(table.totals(), latest.at()));
                }
            } catch (ColdgateException e) {
                problem = problem == null ? e.getMessage() : problem;
            }
        }
        return new Stored(found, problem);
    }
}
