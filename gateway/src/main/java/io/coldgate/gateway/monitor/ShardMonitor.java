package io.coldgate.gateway.monitor;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.TableTotals;
import io.coldgate.archive.shard.TableNameResolver;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.gateway.server.Endpoint;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.jobs.recover.FileCheck;
import io.coldgate.jobs.stats.SizeHistory;
import io.coldgate.jobs.stats.TableStatsStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one shard's state from its server and from the store. The readings are independent, so one outage does not hide
 * another.
 */
final class ShardMonitor {
    private static final Duration POINTS_APART = Duration.ofMinutes(1);

    /** Keeps the readings that nobody asks for under one query a second, however many schemas there are. */
    private static final Duration REST_PER_SCHEMA = Duration.ofSeconds(20);

    /** For a reading that asks the store about every table. */
    private static final Duration LONGEST_WALK = Duration.ofMinutes(5);

    /** @param problem why the notes of a table could not be read or written, for the first such table */
    private record Stored(
            Map<TableName, TableReport.Notes> notes,
            @Nullable String problem) {}

    /**
     * A table that cannot be read or written.
     *
     * @param on the writer, or a reader that alone refuses it
     */
    record Refused(Endpoint on, TableName table, StatusBadge state) {}

    private final GatewayService service;
    private final Endpoint endpoint;
    private final DirectClientMonitor directClients = new DirectClientMonitor();
    private final PolledValue<ServerStatus> server = new PolledValue<>(this::readServer);
    private final PolledValue<Stored> notes = new PolledValue<>(this::readNotes, LONGEST_WALK);
    private final PolledValue<Map<TableName, String>> files = new PolledValue<>(this::checkFiles, LONGEST_WALK);
    private final PolledValue<List<DirectClientMonitor.Client>> clients = new PolledValue<>(this::readClients);

    /** Of the writer, and then of each reader. */
    private final Map<Endpoint, PolledValue<Map<TableName, StatusBadge>>> refusals = new LinkedHashMap<>();

    ShardMonitor(GatewayService service, Endpoint endpoint) {
        this.service = service;
        this.endpoint = endpoint;
        service.endpoints().stream()
                .filter(member -> member.shard().equals(endpoint.shard()))
                .forEach(member -> refusals.put(member, new PolledValue<>(() -> refusalsOf(member))));
    }

    Endpoint endpoint() {
        return endpoint;
    }

    CompletableFuture<Void> refresh(Duration serverAge, Duration storeAge) {
        CompletableFuture<Void> afterServer = afterServer(serverAge, () -> {
            // A file that a statement has failed on shows at once, and so does its repair.
            boolean suspect = !files.valueOr(Map.of()).isEmpty()
                    || files.latest().problem() != null
                    || reading().served().stream().anyMatch(service.scanner().damaged()::anyOf);
            return CompletableFuture.allOf(
                    notes.refresh(notes.latest().problem() == null ? storeAge : serverAge),
                    files.refresh(suspect ? serverAge : storeAge),
                    clients.refresh(serverAge));
        });
        return CompletableFuture.allOf(
                Stream.concat(Stream.of(afterServer), refusals.values().stream().map(each -> each.refresh(serverAge)))
                        .toArray(CompletableFuture<?>[]::new));
    }

    /** Reads no more than the sizes over time need. */
    CompletableFuture<Void> keepHistory(Duration age) {
        long schemas = reading().tables().keySet().stream()
                .map(TableName::schema)
                .distinct()
                .count();
        return afterServer(age.plus(REST_PER_SCHEMA.multipliedBy(schemas)), () -> notes.refresh(age));
    }

    private CompletableFuture<Void> afterServer(Duration age, Supplier<CompletableFuture<Void>> next) {
        return server.refresh(age)
                .thenCompose(unused -> problem() == null ? next.get() : CompletableFuture.completedFuture(null));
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

    /** Whether everything that could stop a table has been looked at lately. */
    boolean checked() {
        return server.isRecent()
                && files.isRecent()
                && requireNonNull(refusals.get(endpoint)).isRecent();
    }

    /** Why the store could not be read. */
    @Nullable
    String storeFailure() {
        String ofNotes = notes.latest().problem();
        return problem() != null
                ? null
                : ofNotes != null ? ofNotes : files.latest().problem();
    }

    @Nullable
    String historyProblem() {
        Stored stored = notes.latest().value();
        return stored == null ? null : stored.problem();
    }

    /** Why the direct clients are not known. */
    @Nullable
    String clientsProblem() {
        return problem() != null ? null : clients.latest().problem();
    }

    boolean readOnly() {
        return problem() == null && reading().readOnly();
    }

    /** A table is listed once for each of its problems. */
    List<Refused> refused() {
        List<Refused> all = new ArrayList<>();
        refusals.forEach((member, polled) -> polled.valueOr(Map.of()).forEach((table, state) -> {
            if (all.stream()
                    .noneMatch(known ->
                            known.on().equals(endpoint) && known.table().equals(table))) {
                all.add(new Refused(member, table, state));
            }
        }));
        if (problem() == null) {
            reading().refusals().forEach((table, state) -> all.add(new Refused(endpoint, table, state)));
            files.valueOr(Map.of())
                    .forEach((table, reason) -> all.add(new Refused(
                            endpoint, table, new StatusBadge(StatusBadge.Tone.BAD, "Unreadable file", reason))));
        }
        all.sort(Comparator.comparing(each -> each.table().sql()));
        return all;
    }

    List<DirectClientMonitor.Client> directClients() {
        return problem() == null ? clients.valueOr(List.of()) : List.of();
    }

    List<TableReport> tables() {
        PolledValue.Latest<ServerStatus> latest = server.latest();
        Map<TableName, TableReport.Notes> known = knownNotes();
        Set<TableName> refused = refused().stream().map(Refused::table).collect(Collectors.toSet());
        return Objects.requireNonNullElse(latest.value(), ServerStatus.NONE).tables().values().stream()
                .map(table -> new TableReport(
                        endpoint.shard(),
                        table.totals(),
                        table.working(),
                        refused.contains(table.totals().name()),
                        known.get(table.totals().name()),
                        latest.at(),
                        latest.problem() == null))
                .toList();
    }

    private ServerStatus reading() {
        return server.valueOr(ServerStatus.NONE);
    }

    private Map<TableName, TableReport.Notes> knownNotes() {
        return notes.valueOr(new Stored(Map.of(), null)).notes();
    }

    private static Map<TableName, StatusBadge> refusalsOf(Endpoint member) {
        ServerContext serverContext = member.started();
        if (serverContext == null) {
            return Map.of();
        }
        CatalogCache keeper = serverContext.catalogCache();
        Map<TableName, StatusBadge> all = new HashMap<>();
        keeper.refusals()
                .forEach((table, reason) ->
                        all.put(table, StatusBadge.ofRefusal(keeper.refusesOnlyWrites(table), reason)));
        keeper.lost().forEach((table, reason) -> all.put(table, StatusBadge.ofRefusal(false, reason)));
        return all;
    }

    private ServerStatus readServer() {
        ServerContext serverContext = endpoint.reach();
        TableNameResolver names =
                TableNameResolver.of(serverContext.readContext().shard().server());
        return ServerStatus.of(
                serverContext, names.resolve(service.configuration().tables()), reading());
    }

    private Map<TableName, String> checkFiles() {
        return FileCheck.problems(
                endpoint.reach().readContext().shard(),
                reading().served(),
                service.scanner().damaged());
    }

    private List<DirectClientMonitor.Client> readClients() {
        return directClients.read(
                endpoint.reach().readContext().shard(),
                service.configuration(),
                reading().served());
    }

    private Stored readNotes() {
        Function<TableName, TableStatsStore> notesOf =
                TableStatsStore.of(endpoint.reach().readContext().shard());
        Instant at = server.latest().at();
        Map<TableName, ServerStatus.Table> tables = reading().tables();
        Map<TableName, TableReport.Notes> found = new HashMap<>(knownNotes());
        found.keySet().retainAll(tables.keySet());
        String problem = null;
        for (ServerStatus.Table table : tables.values()) {
            TableTotals totals = table.totals();
            TableStatsStore own = notesOf.apply(totals.name());
            ArchivedTable archive = table.archive();
            try {
                SizeHistory sizes = own.sizes();
                found.put(
                        totals.name(),
                        new TableReport.Notes(
                                sizes,
                                archive == null ? null : own.validation(archive),
                                archive == null || !totals.everPurged() ? 0 : own.reclaimedRows(archive)));
                if (totals.hotBytes() > 0 && sizes.wants(totals, at, POINTS_APART)) {
                    own.save(sizes.plus(totals, at));
                }
            } catch (TableStatsStore.Unusable e) {
                problem = problem == null ? e.getMessage() : problem;
            }
        }
        return new Stored(found, problem);
    }
}
