package io.coldgate.jobs.erase;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.TypeConversion;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.rows.RowMatcher;
import io.coldgate.jobs.rows.RowSelection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds what an erasure must take out of the files of one archive. */
final class ErasureSearch implements AutoCloseable {
    private final JobContext context;
    private final ArchivedTable table;
    private final RowSelection selection;
    private final JobRecord.Cutoff cutoff;
    private final @Nullable RowMatcher matcher;
    private final Map<List<Column>, Optional<RowMatcher>> formerMatchers = new HashMap<>();
    private final ArchiveScanner scanner;

    /** @param required whether to throw if the selection does not fit the archive's columns */
    ErasureSearch(
            JobContext context,
            ArchivedTable table,
            boolean live,
            boolean required,
            RowSelection selection,
            JobRecord.Cutoff cutoff) {
        this.context = context;
        this.table = table;
        this.selection = selection;
        this.cutoff = cutoff;
        this.matcher = required ? matcherFor(table, live, selection) : ifItFits(table);
        this.scanner = new ArchiveScanner(context.shard().store(), new ArchiveCache(0));
    }

    private @Nullable RowMatcher ifItFits(ArchivedTable archive) {
        try {
            return matcherFor(archive, false, selection);
        } catch (ConfigurationException e) {
            return null;
        }
    }

    /** Whether the selection fits this archive's columns. If not, rows can be found by their keys only. */
    boolean understandsSelection() {
        return matcher != null;
    }

    RowIdSet matchesToday(ArchiveFile file) {
        return matcher == null ? RowIdSet.EMPTY : matcher.matches(file);
    }

    /** The matching rows among all that the file holds, including dead ones. */
    RowIdSet matches(ArchiveFile file, LiveRows rows) {
        if (matcher == null) {
            return RowIdSet.EMPTY;
        }
        RowIdSet today = matcher.matches(file);
        List<Column> former = rows.mayHoldDead(file) ? narrowedSince(file, matcher.columns()) : List.of();
        if (former.isEmpty()) {
            return today;
        }
        RowIdSet.Builder dead = new RowIdSet.Builder();
        formerMatchers.computeIfAbsent(former, this::formerMatcher).stream()
                .flatMapToLong(one -> one.matches(file).stream())
                .filter(rowId -> !rows.counts(file, rowId))
                .forEach(dead::add);
        return today.plus(dead.build());
    }

    /** Those of the columns in which a dead row may have a value that today's type lacks, as the file has them. */
    private List<Column> narrowedSince(ArchiveFile file, List<Column> columns) {
        ObjectStore store = context.shard().store();
        String key = table.key(file.name());
        Extent extent = file.index();
        FileIndex index = FileIndex.decode(
                extent.cut(store.read(key, extent.offset(), extent.length()), extent.offset(), store.locate(key)));
        List<Column> former = new ArrayList<>();
        for (Column column : columns) {
            FileIndex.ColumnEntry entry = index.entry(column);
            TypeConversion conversion = entry == null
                    ? new TypeConversion(column.type(), column.type())
                    : entry.conversionTo(column.type());
            if (!conversion.widens()
                    || (!column.nullable() && file.of(column, null).hasNulls())) {
                former.add(new Column(
                        column.id(),
                        column.position(),
                        column.name(),
                        conversion.from(),
                        true,
                        false,
                        column.initial()));
            }
        }
        return former;
    }

    private Optional<RowMatcher> formerMatcher(List<Column> former) {
        TableLayout today = table.layout();
        List<Column> columns = new ArrayList<>(today.columns());
        former.forEach(column -> columns.set(column.position(), column));
        Column tenant = today.tenant();
        ArchivedTable then = table.withLayout(new TableLayout(
                today.name(),
                columns,
                today.key().stream().map(part -> columns.get(part.position())).toList(),
                tenant == null ? null : columns.get(tenant.position()),
                List.of()));
        // No row has a tenant that its type could not hold, but any might match a condition that cannot be evaluated.
        return Optional.ofNullable(ifItFits(then))
                .or(() -> selection.tenant() != null
                        ? Optional.empty()
                        : Optional.of(matcherFor(then, false, RowSelection.ALL)));
    }

    /** Hands over the keys of some of a file's rows. */
    void keys(ArchiveFile file, RowIdSet rows, Consumer<ErasedKeys.ErasedKey> sink) {
        scan(file, Filter.all(), table.layout().key(), (key, rowId) -> {
            if (rows.contains(rowId)) {
                sink.accept(new ErasedKeys.ErasedKey(
                        Stream.of(key).<Object>map(Objects::requireNonNull).toList(), rowId));
            }
            return true;
        });
    }

    /** The dead copies in a file that are earlier states of the rows with these keys. */
    RowIdSet earlierCopies(ArchiveFile file, LiveRows rows, ErasedKeys keys, Filter filter) {
        RowIdSet.Builder found = new RowIdSet.Builder();
        if (rows.mayHoldDead(file)) {
            scan(file, filter, keys.columns(), (key, rowId) -> {
                if (!rows.counts(file, rowId) && keys.supersede(key, rowId)) {
                    found.add(rowId);
                }
                return true;
            });
        }
        return found.build();
    }

    private void scan(ArchiveFile file, Filter filter, List<Column> columns, RowBatch.RowSink sink) {
        ArchiveView view = new ArchiveView(List.of(file), Long.MAX_VALUE, RowIdSet.EMPTY);
        scanner.scan(
                new ScanRequest(table, view, filter, columns, new ScanStats()),
                true,
                () -> {},
                batch -> batch.forEachRow(columns, sink));
    }

    @Override
    public void close() {
        Stream.concat(
                        Stream.ofNullable(matcher),
                        formerMatchers.values().stream().flatMap(Optional::stream))
                .forEach(RowMatcher::close);
        scanner.close();
    }

    private RowMatcher matcherFor(ArchivedTable archive, boolean live, RowSelection rows) {
        return new RowMatcher(
                context.shard(), context.pruner(), archive, live, rows.condition(context, archive.layout()), cutoff);
    }
}
