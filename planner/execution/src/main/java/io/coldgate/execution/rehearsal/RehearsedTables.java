package io.coldgate.execution.rehearsal;

import io.coldgate.archive.catalog.JobCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.SimulatedPurge;
import io.coldgate.sql.error.SqlError;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows which of a shard's tables await their first purge with validated rows. Not thread-safe. */
final class RehearsedTables {
    private static final Logger LOG = LoggerFactory.getLogger(RehearsedTables.class);

    /**
     * One table as if it were purged.
     *
     * @param scanned the filters that it was scanned by, until someone clears them
     */
    record SimulatedTable(ArchiveHandle archive, SimulatedPurge simulatedPurge, Set<Filter> scanned) {}

    /** @param catalog treats the simulated tables as archived */
    record Simulation(CatalogSnapshot catalog, List<SimulatedTable> simulatedTables) {}

    /** @param job null unless it has validated rows */
    private record Inputs(@Nullable JobRecord job, String jobVersion, String condition) {}

    private final ReadContext readContext;
    private final CatalogCache catalogCache;
    private final Map<TableName, TableSettings> configured;
    private Map<ArchiveHandle, Inputs> lastInputs = Map.of();
    private Map<ArchiveHandle, SimulatedPurge> simulatedPurges = Map.of();

    RehearsedTables(ReadContext readContext, CatalogCache catalogCache, Map<TableName, TableSettings> configured) {
        this.readContext = readContext;
        this.catalogCache = catalogCache;
        this.configured = configured;
    }

    /** Null if there is nothing to rehearse. */
    @Nullable
    Simulation read(CatalogSnapshot real) {
        Map<ArchiveHandle, Inputs> now = new HashMap<>();
        Map<ArchiveHandle, SimulatedPurge> kept = new HashMap<>();
        for (ArchiveHandle archive : real.tables()) {
            Inputs inputs = inputsOf(archive);
            if (inputs != null) {
                now.put(archive, inputs);
                Optional.ofNullable(
                                inputs.equals(lastInputs.get(archive))
                                        ? simulatedPurges.get(archive)
                                        : simulate(archive, inputs))
                        .ifPresent(simulatedPurge -> kept.put(archive, simulatedPurge));
            }
        }
        // An erasure may have taken the files away.
        simulatedPurges.forEach((archive, simulatedPurge) -> {
            if (!simulatedPurge.equals(kept.get(archive))) {
                readContext.scanner().cache().forget(archive.table().prefix());
            }
        });
        lastInputs = now;
        simulatedPurges = kept;
        return kept.isEmpty() ? null : simulate(real);
    }

    private @Nullable Inputs inputsOf(ArchiveHandle archive) {
        TableSettings settings = configured.get(archive.name());
        if (settings == null
                || archive.table().announced()
                || archive.table().intent() != null
                || catalogCache.role().readOnly()) {
            return null;
        }
        String version = archive.jobVersion();
        Inputs known = lastInputs.get(archive);
        JobRecord job = known != null && known.jobVersion().equals(version)
                ? known.job()
                : readContext
                        .shard()
                        .server()
                        .call(db -> new JobCatalog(db, archive.table()).open())
                        .filter(open ->
                                open.state() == JobRecord.State.VALIDATED || open.state() == JobRecord.State.IMPORTED)
                        .orElse(null);
        return new Inputs(job, version, settings.archiveWhen());
    }

    private @Nullable SimulatedPurge simulate(ArchiveHandle archive, Inputs inputs) {
        try {
            JobRecord job = inputs.job();
            return job == null
                    ? null
                    : PurgeSimulator.simulate(readContext.shard(), archive.table(), job, inputs.condition());
        } catch (DatabaseException e) {
            throw e;
        } catch (ColdgateException | SqlError e) {
            LOG.warn("reads of {} cannot be rehearsed: {}", archive.name(), e.getMessage());
            return null;
        }
    }

    private Simulation simulate(CatalogSnapshot real) {
        List<SimulatedTable> simulatedTables = new ArrayList<>();
        List<ArchiveHandle> tables = new ArrayList<>();
        for (ArchiveHandle archive : real.tables()) {
            SimulatedPurge simulatedPurge = simulatedPurges.get(archive);
            if (simulatedPurge != null) {
                Set<Filter> scanned = new HashSet<>();
                simulatedTables.add(new SimulatedTable(
                        new ArchiveHandle(archive, simulatedPurge, scanned::add), simulatedPurge, scanned));
            }
            tables.add(
                    simulatedPurge == null
                            ? archive
                            : simulatedTables.get(simulatedTables.size() - 1).archive());
        }
        return new Simulation(catalogCache.simulate(tables), simulatedTables);
    }
}
