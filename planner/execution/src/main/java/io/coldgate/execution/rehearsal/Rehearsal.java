package io.coldgate.execution.rehearsal;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.RehearsalCatalog;
import io.coldgate.archive.catalog.RehearsalCatalog.Tally;
import io.coldgate.archive.catalog.RehearsalCatalog.Verdict;
import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.query.QueryRunner;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.rehearsal.RehearsedTables.Simulation;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.StatementShape;
import io.coldgate.sql.scan.StatementSummary;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Samples one shard's reads of tables that await their first purge, and keeps the score of {@link ShadowRead}. */
public final class Rehearsal implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Rehearsal.class);
    private static final Duration EVERY = Duration.ofSeconds(1);
    private static final Set<String> READS = Keywords.of("SELECT WITH TABLE");
    private static final int MAX_SHAPES = 500;
    private static final String OTHER_SHAPES = "(other shapes)";

    private record TallyKey(ArchivedTable table, String shape, Verdict verdict) {}

    private final CatalogCache catalogCache;
    private final ReadContext readContext;
    private final RehearsedTables tables;
    private final PeriodicTasks.Routine routine = new PeriodicTasks.Routine(EVERY, this::isNeeded, this::keepUp);
    private final ReentrantLock running = new ReentrantLock();
    private final Set<String> shapes = ConcurrentHashMap.newKeySet();
    private final Map<TallyKey, Tally> unsaved = new ConcurrentHashMap<>();

    private volatile @Nullable RehearsalSettings settings;
    private volatile @Nullable Simulation simulation;

    public Rehearsal(ReadContext readContext, CatalogCache catalogCache, Map<TableName, TableSettings> configured) {
        this.catalogCache = catalogCache;
        this.readContext = readContext;
        this.tables = new RehearsedTables(readContext, catalogCache, configured);
        routine.start();
    }

    /** Null turns it off. */
    public void configure(@Nullable RehearsalSettings wanted) {
        settings = wanted;
    }

    private boolean isNeeded() {
        return settings != null || simulation != null;
    }

    /** Whether to rehearse a statement that would be relayed. Never blocks. */
    public boolean samples(RawSql sql, RoutingDecision decision) {
        RehearsalSettings wanted = settings;
        Simulation now = simulation;
        StatementSummary summary = decision.summary();
        if (wanted == null
                || now == null
                || running.isLocked()
                || !READS.contains(summary.verb())
                || summary.rest() >= 0
                || summary.writes()
                || summary.has("SHARE")
                || summary.tables().stream()
                        .noneMatch(name -> now.catalog().watches(name.name().toLowerCase(Locale.ROOT), false))) {
            return false;
        }
        return (shapes.size() < MAX_SHAPES && shapes.add(StatementShape.of(sql, summary.dialect())))
                || ThreadLocalRandom.current().nextInt(100) < wanted.percent();
    }

    /**
     * Rehearses a statement that {@link #samples} chose, unless another is being rehearsed or it cannot safely be repeated.
     *
     * @param sessionState may ask the server, and so is called only if the rehearsal goes ahead
     * @param maybeUncommitted whether the transaction may be at READ UNCOMMITTED, given that state
     */
    public void run(
            QueryRunner.Factory runners,
            ClientRequest request,
            RoutingDecision decision,
            Backend backend,
            Supplier<SessionState> sessionState,
            BooleanSupplier maybeUncommitted) {
        RehearsalSettings wanted = settings;
        Simulation now = simulation;
        if (wanted == null || now == null || !running.tryLock()) {
            return;
        }
        try {
            SessionState state = sessionState.get();
            List<TableName> used = decision.summary()
                    .tablesAndCalls()
                    .flatMap(name -> Stream.ofNullable(name.in(state.schema())))
                    .toList();
            List<ArchiveHandle> reached = used.stream()
                    .flatMap(name -> Stream.ofNullable(now.catalog().reached(name)))
                    .filter(ArchiveHandle::isSimulated)
                    .distinct()
                    .toList();
            if (reached.isEmpty()
                    || maybeUncommitted.getAsBoolean()
                    || !suits(state, decision)
                    || !isRepeatable(request.sql(), state.dialect(), now.catalog(), used)) {
                return;
            }
            try (StatementContext context = new StatementContext(
                    backend,
                    state,
                    request.parameters() == null ? null : request.parameters().get(),
                    false)) {
                Optional.ofNullable(new ShadowRead(runners, now.catalog(), request.sql(), state.dialect())
                                .run(context, wanted.maxTime(), limited -> anyStale(now, limited)))
                        .ifPresent(tally -> count(reached, tally));
            }
        } catch (StaleCatalogException | ColdgateException e) {
            LOG.debug("a rehearsal was given up: {}", e.getClass().getSimpleName());
        } catch (SqlError e) {
            if (ShadowRead.concernsClient(e)) {
                throw e;
            }
        } finally {
            now.simulatedTables().forEach(table -> table.scanned().clear());
            running.unlock();
        }
    }

    /** Whether the session still reads the statement as it did, and takes no locks for it. */
    private static boolean suits(SessionState state, RoutingDecision decision) {
        StatementSummary summary = decision.summary();
        return !state.isolation().equals("SERIALIZABLE")
                && Objects.equals(decision.schema(), state.schema())
                && summary.dialect().backslashEscapes() == state.dialect().backslashEscapes()
                && (!summary.dependsOnDialect() || summary.dialect().lexesAs(state.dialect()));
    }

    private boolean isRepeatable(RawSql sql, Dialect dialect, CatalogSnapshot known, List<TableName> used) {
        return !ShadowRead.hasEffects(sql, dialect)
                && used.stream()
                        .flatMap(name -> known.programsBehind(name).stream())
                        .allMatch(program -> program.kind() == StoredProgram.Kind.VIEW
                                && !program.body().isEmpty()
                                && !ShadowRead.hasEffects(dialect.encode(program.body()), dialect))
                && catalogCache
                        .nameVerifier()
                        .knowsPrograms(
                                known, used, used.stream().map(TableName::name).collect(Collectors.toSet()));
    }

    private boolean anyStale(Simulation now, StatementContext context) {
        return now.simulatedTables().stream()
                .anyMatch(table -> table.scanned().stream()
                        .anyMatch(
                                new StaleCopyDetector(
                                                readContext.meteredScanner(),
                                                context,
                                                table.archive(),
                                                table.simulatedPurge())::anyMatch));
    }

    private void count(List<ArchiveHandle> reached, Tally tally) {
        String shape = shapes.contains(tally.shape()) ? tally.shape() : OTHER_SHAPES;
        Tally named = new Tally(shape, tally.verdict(), 1, tally.mysqlMicros(), tally.gatewayMicros(), tally.detail());
        reached.forEach(
                archive -> unsaved.merge(new TallyKey(archive.table(), shape, tally.verdict()), named, Tally::plus));
    }

    private void keepUp() {
        try {
            for (TallyKey key : List.copyOf(unsaved.keySet())) {
                Tally tally = requireNonNull(unsaved.remove(key));
                readContext.shard().server().call(db -> {
                    new RehearsalCatalog(db, key.table()).add(tally);
                    return true;
                });
            }
            CatalogSnapshot real = catalogCache.current();
            simulation = settings == null || real == null ? null : tables.read(real);
        } catch (DatabaseException e) {
            simulation = null;
            LOG.debug("the rehearsal is paused: error {}", e.code());
        }
    }

    @Override
    public void close() {
        routine.close();
    }
}
