package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.table.Column;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.ResidualFilter;
import io.coldgate.plan.prune.ReadSet;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The archived rows that a job, such as an erasure, has removed since some epoch.
 *
 * <p>Under snapshot isolation, a write fails if it meets a row that was deleted after its snapshot. A client's DELETE thaws
 * the row first, so InnoDB has a record of it and raises that error itself. A job leaves nothing but a tombstone.
 */
final class ErasedRows {
    private final ReadContext readContext;
    private final StatementContext context;
    private final ArchivedTable table;
    private final Set<Integer> files = new HashSet<>();
    private final RowIdSet stored;
    private final RowIdSet unreadable;

    ErasedRows(ReadContext readContext, StatementContext context, ArchivedTable table, long sinceEpoch) {
        this.readContext = readContext;
        this.context = context;
        this.table = table;
        RowIdSet.Builder inFiles = new RowIdSet.Builder();
        RowIdSet erased = readContext.shard().server().call(db -> {
            RowIdSet.Builder ids = new RowIdSet.Builder();
            db.stream(
                    "SELECT row_id FROM " + table.catalog(CatalogTables.TOMBSTONES) + " WHERE table_id = " + table.id()
                            + " AND epoch >= " + sinceEpoch + " AND writer = 0",
                    row -> ids.add(row.getLong(1)));
            RowIdSet rows = ids.build();
            if (!rows.isEmpty()) {
                FileCatalog catalog = new FileCatalog(db, table);
                Set<Integer> retired = catalog.inState(ArchiveFile.State.RETIRED).stream()
                        .map(ArchiveFile::id)
                        .collect(toSet());
                catalog.forEachAmong(rows, (fileId, rowId) -> {
                    if (!retired.contains(fileId)) {
                        files.add(fileId);
                        inFiles.add(rowId);
                    }
                });
            }
            return rows;
        });
        this.stored = inFiles.build();
        this.unreadable = erased.minus(stored);
    }

    /** Those that match, whatever the statement's LIMIT, and those whose values are no longer there to tell. */
    RowIdSet mayMatch(ReadSet wanted, ArchiveView view) {
        if (stored.isEmpty()) {
            return unreadable;
        }
        List<Column> columns = Stream.concat(
                        wanted.columns().stream(),
                        Stream.of(table.layout().key().get(0)))
                .toList();
        List<ArchiveFile> holders = view.finder().find(wanted.filter()).files().stream()
                .filter(file -> files.contains(file.id()))
                .toList();
        RowIdSet.Builder matching = new RowIdSet.Builder();
        Consumer<@Nullable Object[]> keep = row -> matching.add((Long) requireNonNull(row[columns.size()]));
        ResidualFilter filter = new ResidualFilter(context::nested, wanted, keep, keep);
        readContext
                .meteredScanner()
                .scan(
                        context,
                        new ScanRequest(
                                table,
                                new ArchiveView(holders, view.below(), RowIdSet.EMPTY),
                                wanted.filter(),
                                columns,
                                context.stats()),
                        batch -> batch.forEachRow(columns, (row, rowId) -> {
                            if (stored.contains(rowId) && wanted.test().test(row)) {
                                @Nullable Object[] withId = Arrays.copyOf(row, columns.size() + 1);
                                withId[columns.size()] = rowId;
                                filter.add(withId);
                            }
                            return true;
                        }));
        filter.flush();
        return unreadable.plus(matching.build());
    }
}
