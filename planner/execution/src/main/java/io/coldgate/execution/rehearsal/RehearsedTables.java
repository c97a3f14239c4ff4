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
    record Part(ArchiveHandle archive, SimulatedPurge pretence, Set<Filter> scanned) {}

    /** @param knowledge takes the parts for archived */
    record Cast(CatalogSnapshot knowledge, List<Part> parts) {}

    /** @param job null unless it has validated rows */
    private record Basis(@Nullable JobRecord job, String jobVersion, String condition) {}

    private final ReadContext reading;
    private final CatalogCache keeper;
    private final Map<TableName, TableSettings> configured;
    private Map<ArchiveHandle, Basis> bases = Map.of();
    private Map<ArchiveHandle, SimulatedPurge> pretences = Map.of();

    RehearsedTables(ReadContext reading, CatalogCache keeper, Map<TableName, TableSettings> configured) {
        this.reading = reading;
        this.keeper = keeper;
        this.configured = configured;
    }

    /** Null if there is nothing to rehearse. */
    @Nullable
    Cast read(CatalogSnapshot real) {
        Map<ArchiveHandle, Basis> now = new HashMap<>();
        Map<ArchiveHandle, SimulatedPurge> kept = new HashMap<>();
        for (ArchiveHandle archive : real.catalog()) {
            Basis basis = basisOf(archive);
            if (basis != null) {
                now.put(archive, basis);
                Optional.ofNullable(basis.equals(bases.get(archive)) ? pretences.get(archive) : pretend(archive, basis))
                        .ifPresent(pretence -> kept.put(archive, pretence));
            }
        }
        // An erasure may have taken the files away.
        pretences.forEach((archive, pretence) -> {
            if (!pretence.equals(kept.get(archive))) {
                reading.scanner().cache().forget(archive.table().prefix());
            }
        });
        bases = now;
        pretences = kept;
        return kept.isEmpty() ? null : cast(real);
    }

    private @Nullable Basis basisOf(ArchiveHandle archive) {
        TableSettings settings = configured.get(archive.name());
        if (settings == null
                || archive.table().announced()
                || archive.table().intent() != null
                || keeper.isReadOnly()) {
            return null;
        }
        String version = archive.jobVersion();
        Basis known = bases.get(archive);
        JobRecord job = known != null && known.jobVersion().equals(version)
                ? known.job()
                : reading.shard()
                        .server()
                        .call(db -> new JobCatalog(db, archive.table()).open())
                        .filter(open ->
                                open.state() == JobRecord.State.VALIDATED || open.state() == JobRecord.State.IMPORTED)
                        .orElse(null);
        return new Basis(job, version, settings.archiveWhen());
    }

    private @Nullable SimulatedPurge pretend(ArchiveHandle archive, Basis basis) {
        try {
            JobRecord job = basis.job();
            return job == null
                    ? null
                    : PurgeSimulator.simulate(reading.shard(), archive.table(), job, basis.condition());
        } catch (DatabaseException e) {
            throw e;
        } catch (ColdgateException | SqlError e) {
            LOG.warn("reads of {} cannot be rehearsed: {}", archive.name(), e.getMessage());
            return null;
        }
    }

    private Cast cast(CatalogSnapshot real) {
        List<Part> parts = new ArrayList<>();
        List<ArchiveHandle> catalog = new ArrayList<>();
        for (ArchiveHandle archive : real.catalog()) {
            SimulatedPurge pretence = pretences.get(archive);
            if (pretence != null) {
                Set<Filter> scanned = new HashSet<>();
                parts.add(new Part(new ArchiveHandle(archive, pretence, scanned::add), pretence, scanned));
            }
            catalog.add(pretence == null ? archive : parts.get(parts.size() - 1).archive());
        }
        return new Cast(keeper.imagine(catalog), parts);
    }
}
