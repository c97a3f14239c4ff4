package io.coldgate.execution.function;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.TableStatus;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.prune.FilterBinder;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The files that a table uses, or those of them that hold one tenant's rows. */
public final class FileListing {
    /** A file, and how many of the tenant's rows in it have no tombstone: null if no tenant was asked for. */
    public record Entry(
            TableStatus status, ArchiveFile file, @Nullable Long tenantRows) {}

    private FileListing() {}

    /** Empty if the value does not fit the tenant column. */
    public static Optional<Filter> tenantFilter(Shard shard, Column tenant, Constant value, @Nullable ZoneOffset zone) {
        FilterBinder.Bound bound = new FilterBinder(column -> shard.orders().of(column.type()), zone)
                .compare(tenant, Comparison.EQUAL, value);
        return bound.exact() && value != Constant.Special.NULL ? Optional.of(bound.filter()) : Optional.empty();
    }

    /** Ranges and bloom filters can only rule a file out, so the tenant column of the others is read. */
    public static List<Entry> read(
            Shard shard, ArchiveScanner scanner, ArchivedTable table, @Nullable Filter tenant, Runnable stillWanted) {
        TableStatus status = shard.server().call(db -> TableStatus.read(db, table));
        if (tenant == null) {
            return status.liveFiles().stream()
                    .map(file -> new Entry(status, file, null))
                    .toList();
        }
        RowIdSet dead = shard.server().call(db -> new GuardCatalog(db, table).tombstones());
        List<Entry> entries = new ArrayList<>();
        for (ArchiveFile file : status.liveFiles()) {
            AtomicLong rows = new AtomicLong();
            ArchiveView view = new ArchiveView(List.of(file), Long.MAX_VALUE, dead);
            scanner.scan(new ScanRequest(table, view, tenant, List.of(), new ScanStats()), true, stillWanted, batch -> {
                rows.addAndGet(batch.rows().cardinality());
                return true;
            });
            if (rows.get() > 0) {
                entries.add(new Entry(status, file, rows.get()));
            }
        }
        return entries;
    }
}
