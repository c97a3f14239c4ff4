package io.coldgate.execution.function;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.condition.ExactConditions;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.view.ViewPlan;
import io.coldgate.plan.view.ViewSettings;
import io.coldgate.sql.error.Refusal;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.TableCatalog;
import io.coldgate.storage.export.Counts;
import io.coldgate.storage.export.Export;
import io.coldgate.storage.export.Finding;
import io.coldgate.storage.export.ShardExports;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.job.Difference;
import io.coldgate.storage.job.ExportValidator;
import io.coldgate.storage.job.Progress;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.TableNotes;
import io.coldgate.storage.job.TableSettings;
import io.coldgate.storage.job.Validator;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.scan.Scan;
import io.coldgate.storage.scan.ScanStats;
import io.coldgate.storage.shuffle.LocalShuffle;
import io.coldgate.storage.store.Location;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.TableName;
import io.coldgate.storage.value.Digest;
import io.coldgate.storage.value.RowHasher;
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
    private record Snapshot(Digest hot, @Nullable ArchiveView view) {}

    private final ServerContext engine;
    private final Shard shard;
    private final @Nullable ArchiveHandle archive;
    private final @Nullable TableSettings settings;
    private final TableLayout layout;
    private final Filter scope;
    private final boolean oneTenant;
    private final boolean namesIgnoreCase;

    /** @param zone the client's, in which a tenant that is a time is meant */
    ShardTable(ServerContext engine, TableName name, @Nullable Constant tenant, @Nullable ZoneOffset zone) {
        CatalogSnapshot knowledge = engine.keeper().refresh();
        this.engine = engine;
        this.shard = engine.reading().shard();
        this.archive = knowledge.inCatalog(name);
        this.settings = engine.configured().get(archive == null ? name : archive.name());
        this.layout = archive != null ? archive.layout() : plainLayout(name, knowledge);
        if (archive != null) {
            archive.requireUnchanged();
        }
        this.namesIgnoreCase = knowledge.namesIgnoreCase();
        this.oneTenant = tenant != null;
        this.scope = tenant == null ? Filter.all() : tenantFilter(tenant, zone);
    }

    private TableLayout plainLayout(TableName name, CatalogSnapshot knowledge) {
        LiveTable live = shard.server()
                .call(db -> LiveTable.read(db, name))
                .filter(table -> table.unsupportedColumns().isEmpty()
                        && knowledge.view(name) == null
                        && !table.kind().equals("VIEW"))
                .orElseThrow(() -> Refusal.ARGUMENT.of(name + " is not a table whose rows Coldgate can hash"));
        Column tenant = settings == null || settings.tenant() == null
                ? null
                : live.column(settings.tenant()).orElse(null);
        List<Column> columns = live.columns().stream()
                .filter(column -> !column.name().equals(ViewPlan.ROW_ID))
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
    void compare(@Nullable Location export, Runnable stillWanted, AtomicLong departed, Consumer<Difference> report) {
        Fleet fleet = engine.fleet();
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
        engine.fleet().validating(stillWanted, () -> {
            long rows;
            if (export == null) {
                rows = Validator.validate(shard, table, condition, scope, cancellation, counting);
            } else {
                try (Export own =
                        new ShardExports(export, engine.fleet().writers().size() > 1, false).open(shard.name())) {
                    Counts counts = new ExportValidator(shard, table, condition, own, new ExactConditions())
                            .compare(LocalShuffle.modest(), scope, Long.MAX_VALUE, cancellation, counting);
                    departed.addAndGet(counts.of(Finding.Count.DEPARTED));
                    rows = counts.of(Finding.Count.STORED);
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
            for (Fleet.Member writer : engine.fleet().writers()) {
                if (writer.shard().equals(shard.name())) {
                    new TableNotes(writer.reach().reading().shard(), table.name())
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
                        shard, engine.reading().scanner(), archive.table(), oneTenant ? scope : null, stillWanted);
    }

    /** Reads both tiers in the session's own snapshot. */
    Digest digest(StatementContext execution) {
        Digest.Builder digest = new Digest.Builder();
        String where = " WHERE " + scope.sql(execution.state().zoneOrUtc());
        if (archive == null) {
            execution.stream(execution.dialect().toRaw(hotQuery(where)), hotRows(digest));
        } else {
            ArchiveView view = new GuardReader(execution, archive).readHot(expressions(), where, hotRows(digest));
            engine.reading()
                    .scan(
                            execution,
                            new Scan(archive.table(), view, scope, layout.columns(), execution.stats()),
                            archivedRows(digest));
        }
        return digest.build();
    }

    /** Reads both tiers in one snapshot of Coldgate's own account, for a client that has no session on this shard. */
    Digest digest(Runnable stillWanted) {
        try (Database db = shard.server().connect()) {
            db.update("SET time_zone = '+00:00'");
            Snapshot snapshot = db.transaction(() -> new Snapshot(hotDigest(db, stillWanted), archivedView(db)));
            Digest.Builder digest = new Digest.Builder();
            if (archive != null && snapshot.view() != null) {
                Scan scan = new Scan(archive.table(), snapshot.view(), scope, layout.columns(), new ScanStats());
                engine.reading().scanner().scan(scan, true, stillWanted, archivedRows(digest));
            }
            return snapshot.hot().plus(digest.build());
        }
    }

    private Digest hotDigest(Database db, Runnable stillWanted) {
        Digest.Builder digest = new Digest.Builder();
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
    private @Nullable ArchiveView archivedView(Database db) {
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

    private Consumer<byte[][]> hotRows(Digest.Builder digest) {
        RowHasher hasher = layout.hasher();
        return cells -> digest.add(hasher.hash(Column.parseRow(layout.columns(), cells)));
    }

    private Scan.Consumer archivedRows(Digest.Builder digest) {
        RowHasher hasher = layout.hasher();
        return batch -> batch.forEachRow(layout.columns(), (row, rowId) -> {
            digest.add(hasher.hash(row));
            return true;
        });
    }
}
