package io.coldgate.execution.function;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.RowSetDigest;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.condition.ExportConditionCompiler;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.execution.view.ViewConnection;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.jobs.compare.StageCounts;
import io.coldgate.jobs.compare.StageResult;
import io.coldgate.jobs.export.ExportValidator;
import io.coldgate.jobs.shuffle.LocalShuffle;
import io.coldgate.jobs.snapshot.ShardExports;
import io.coldgate.jobs.snapshot.SnapshotExport;
import io.coldgate.jobs.stats.TableStatsStore;
import io.coldgate.jobs.validate.Validator;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.view.ViewSettings;
import io.coldgate.sql.error.Refusal;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One table on one shard, or one tenant's part of it, as the functions over tables see it. */
final class ShardTable {
    private record Snapshot(RowSetDigest hot, @Nullable ArchiveView view) {}

    private final Fleet fleet;
    private final ShardServer server;
    private final Shard shard;
    private final @Nullable ArchiveHandle archive;
    private final @Nullable TableSettings settings;
    private final TableLayout layout;
    private final Filter scope;
    private final boolean oneTenant;
    private final boolean namesIgnoreCase;

    /** @param zone the client's, in which a tenant that is a time is meant */
    ShardTable(Fleet fleet, ShardServer server, TableName name, @Nullable Constant tenant, @Nullable ZoneOffset zone) {
        this.fleet = fleet;
        CatalogSnapshot catalog = server.catalogCache().refresh();
        this.server = server;
        this.shard = server.readContext().shard();
        this.archive = catalog.inCatalog(name);
        this.settings = server.configured().get(archive == null ? name : archive.name());
        this.layout = archive != null ? archive.layout() : plainLayout(name, catalog);
        if (archive != null) {
            archive.requireUnchanged();
        }
        this.namesIgnoreCase = catalog.namesIgnoreCase();
        this.oneTenant = tenant != null;
        this.scope = tenant == null ? Filter.all() : tenantFilter(tenant, zone);
    }

    private TableLayout plainLayout(TableName name, CatalogSnapshot catalog) {
        LiveTable live = shard.server()
                .call(db -> LiveTable.read(db, name))
                .filter(table -> table.unsupportedColumns().isEmpty()
                        && catalog.view(name) == null
                        && !table.kind().equals("VIEW"))
                .orElseThrow(() -> Refusal.ARGUMENT.of(name + " is not a table whose rows Coldgate can hash"));
        Column tenant = settings == null || settings.tenant() == null
                ? null
                : live.column(settings.tenant()).orElse(null);
        List<Column> columns = live.columns().stream()
                .filter(column -> !column.name().equals(ViewConnection.ROW_ID))
                .toList();
        return new TableLayout(name, columns, List.of(), tenant, List.of());
    }

    private Filter tenantFilter(Constant value, @Nullable ZoneOffset zone) {
        Column tenant = layout.tenant();
        if (tenant == null) {
            throw Refusal.ARGUMENT.of(layout.name()
                    + " has no tenant column; set one in the configuration, or leave out the second argument");
        }
        return FileListing.tenantFilter(shard, tenant, value, zone)
                .orElseThrow(() -> Refusal.ARGUMENT.of("the tenant must be a constant that fits column " + tenant.name()
                        + " " + tenant.type().declared()));
    }

    Shard shard() {
        return shard;
    }

    /** With an export, or else with MySQL; a view, with its query. Adds to {@code departed} the export's rows whose copy has a tombstone. */
    void compare(
            @Nullable StoreLocation export, Runnable stillWanted, AtomicLong departed, Consumer<Difference> report) {

        for (ViewSettings view : export == null && archive == null ? fleet.views() : List.<ViewSettings>of()) {
            if (namesIgnoreCase
                    ? view.name().lowerCase().equals(layout.name().lowerCase())
                    : view.name().equals(layout.name())) {
                fleet.validating(
                        stillWanted, () -> fleet.viewDirectory().compare(shard.name(), view, stillWanted, report));
                return;
            }
        }
        if (archive == null) {
            throw Refusal.ARGUMENT.of(layout.name() + " has not been copied; run `coldgate archive` first");
        }
        ArchivedTable table = archive.table();
        Progress cancellation = new Progress() {
            @Override
            public void advance(long rows) {
                stillWanted.run();
            }
        };
        String condition = settings == null ? null : settings.archiveWhen();
        AtomicLong differences = new AtomicLong();
        Consumer<Difference> counting = report.andThen(difference -> differences.incrementAndGet());
        fleet.validating(stillWanted, () -> {
            long rows;
            if (export == null) {
                rows = Validator.validate(shard, table, condition, scope, cancellation, counting);
            } else {
                try (SnapshotExport own =
                        new ShardExports(export, fleet.writers().size() > 1, false).open(shard.name())) {
                    StageCounts counts = new ExportValidator(
                                    shard, table, condition, own, new ExportConditionCompiler())
                            .compare(LocalShuffle.modest(), scope, Long.MAX_VALUE, cancellation, counting);
                    departed.addAndGet(counts.of(StageResult.Count.DEPARTED));
                    rows = counts.of(StageResult.Count.STORED);
                }
            }
            // That one tenant is clean says nothing of the others.
            if (!oneTenant || differences.get() > 0) {
                noteValidation(table, rows, differences.get(), export != null);
            }
        });
    }

    /** The status page reads the writer's notes, so a reader's findings go there too. */
    private void noteValidation(ArchivedTable table, long rows, long differences, boolean againstExport) {
        try {
            for (Fleet.Member writer : fleet.writers()) {
                if (writer.shard().equals(shard.name())) {
                    new TableStatsStore(writer.reach().readContext().shard(), table.name())
                            .saveValidation(table, rows, differences, againstExport);
                }
            }
        } catch (ColdgateException e) {
            LoggerFactory.getLogger(ShardTable.class)
                    .warn("the status page will not show this validation of {}: {}", table.name(), e.getMessage());
        }
    }

    List<FileListing.Entry> files(Runnable stillWanted) {
        return archive == null
                ? List.of()
                : FileListing.read(
                        shard, server.readContext().scanner(), archive.table(), oneTenant ? scope : null, stillWanted);
    }

    /** Reads both tiers in the session's own snapshot. */
    RowSetDigest digest(StatementContext context) {
        RowSetDigest.Builder digest = new RowSetDigest.Builder();
        String where = " WHERE " + scope.sql(context.state().zoneOrUtc());
        if (archive == null) {
            context.stream(context.dialect().encode(hotQuery(where)), hotRows(digest));
        } else {
            ArchiveView view = new GuardReader(context, archive).readHot(expressions(), where, hotRows(digest));
            server.readContext()
                    .meteredScanner()
                    .scan(
                            context,
                            new ScanRequest(archive.table(), view, scope, layout.columns(), context.stats()),
                            archivedRows(digest));
        }
        return digest.build();
    }

    /** Reads both tiers in one snapshot of Coldgate's own account, for a client that has no session on this shard. */
    RowSetDigest digest(Runnable stillWanted) {
        try (DbConnection db = shard.server().connect()) {
            db.update("SET time_zone = '+00:00'");
            Snapshot snapshot = db.transaction(() -> new Snapshot(hotDigest(db, stillWanted), archivedView(db)));
            RowSetDigest.Builder digest = new RowSetDigest.Builder();
            if (archive != null && snapshot.view() != null) {
                ScanRequest scan =
                        new ScanRequest(archive.table(), snapshot.view(), scope, layout.columns(), new ScanStats());
                server.readContext().scanner().scan(scan, true, stillWanted, archivedRows(digest));
            }
            return snapshot.hot().plus(digest.build());
        }
    }

    private RowSetDigest hotDigest(DbConnection db, Runnable stillWanted) {
        RowSetDigest.Builder digest = new RowSetDigest.Builder();
        Consumer<byte[][]> hot = hotRows(digest);
        db.stream(hotQuery(" WHERE " + scope.sql(ZoneOffset.UTC)), row -> {
            stillWanted.run();
            byte[][] cells = new byte[layout.columns().size()][];
            for (int i = 0; i < cells.length; i++) {
                cells[i] = row.getBytes(i + 1);
            }
            hot.accept(cells);
        });
        return digest.build();
    }

    /** Null for a plain table. Throws if the snapshot's catalog does not have the table as the gateway knows it. */
    private @Nullable ArchiveView archivedView(DbConnection db) {
        Function<ArchivedTable, List<Long>> identity = table -> List.of(table.id(), table.layoutVersion());
        if (!new TableCatalog(db, shard.name())
                .find(layout.name())
                .map(identity)
                .equals(Optional.ofNullable(archive).map(ArchiveHandle::table).map(identity))) {
            throw new StaleCatalogException(layout.name());
        }
        return archive == null ? null : ArchiveView.current(db, archive.table());
    }

    private List<String> expressions() {
        return layout.columns().stream().map(Column::readExpression).toList();
    }

    private String hotQuery(String where) {
        return "SELECT " + String.join(", ", expressions()) + " FROM "
                + layout.name().sql() + where + StatementContext.NO_LIMIT;
    }

    private Consumer<byte[][]> hotRows(RowSetDigest.Builder digest) {
        RowHasher hasher = layout.hasher();
        return cells -> digest.add(hasher.hash(Column.parseRow(layout.columns(), cells)));
    }

    private ScanRequest.Consumer archivedRows(RowSetDigest.Builder digest) {
        RowHasher hasher = layout.hasher();
        return batch -> batch.forEachRow(layout.columns(), (row, rowId) -> {
            digest.add(hasher.hash(row));
            return true;
        });
    }
}
