package io.coldgate.archive.schema;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.FileTree;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.ValueOrders;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeConversion;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks whether a table's archived rows allow a schema change. The caller must keep jobs from archiving more rows
 * meanwhile.
 */
public final class ArchivedRowChecks implements AutoCloseable {
    private static final int CACHE_BYTES = 8 << 20;

    private final DbConnection db;
    private final ArchivedTable table;
    private final Runnable stillWanted;
    private final ArchiveScanner scanner;
    private @Nullable ArchiveView purged;

    /** @param stillWanted runs between row groups, and throws to cancel */
    public ArchivedRowChecks(DbConnection db, ObjectStore store, ArchivedTable table, Runnable stillWanted) {
        this.db = db;
        this.table = table;
        this.stillWanted = stillWanted;
        this.scanner = new ArchiveScanner(store, new ArchiveCache(CACHE_BYTES));
    }

    private ArchiveView purged() {
        if (purged == null) {
            purged = ArchiveView.current(db, table);
        }
        return purged;
    }

    /** As {@link #purged}, for a search by a number or a date. Every gateway makes one as it starts, however many files there are. */
    private ArchiveView byOrder(Column column) {
        return ArchiveView.current(
                db,
                table,
                () -> new FileTree.Builder(
                        table,
                        type -> type.equals(column.type()) ? ValueOrders.ofNumber(type) : null,
                        scanner.cache()));
    }

    /** A copy that awaits its purge must fit too, or it could pass for a row that the server has rounded. */
    private ArchiveView copied() {
        Map<Integer, ArchiveFile> files = new TreeMap<>();
        FileCatalog catalog = new FileCatalog(db, table);
        Stream.of(ArchiveFile.State.COPIED, ArchiveFile.State.VALIDATED, ArchiveFile.State.PURGING)
                .flatMap(state -> catalog.inState(state).stream())
                .forEach(file -> files.put(file.id(), file));
        purged().files().forEach(file -> files.put(file.id(), file));
        return new ArchiveView(List.copyOf(files.values()), Long.MAX_VALUE, purged().dead());
    }

    /** Why the column cannot take this definition, or null if it can. */
    public @Nullable String obstacle(Column column, ColumnType type, boolean nullable) {
        if (column.nullable()
                && !nullable
                && first(purged(), new Filter.NullTest(column, true), column, value -> true) != null) {
            return "archived rows hold NULL in " + column.sql();
        }
        TypeConversion conversion = new TypeConversion(column.type(), type);
        if (conversion.supported() && conversion.widens()) {
            return null;
        }
        ArchiveView all = copied();
        ArchiveView doubtful = new ArchiveView(
                all.files().stream()
                        .filter(file -> !fitsByRange(file, column, conversion))
                        .toList(),
                all.below(),
                all.dead());
        boolean supported = conversion.supported();
        Long rowId = first(
                doubtful,
                new Filter.NullTest(column, false),
                column,
                value -> !supported || conversion.exact(requireNonNull(value)) == null);
        if (rowId == null) {
            return null;
        }
        if (!supported
                && !type.members().isEmpty()
                && type.family() == column.type().family()) {
            return "archived values of " + column.sql() + " cannot be matched to the new members, as "
                    + (column.type().members().contains("") != type.members().contains("")
                            ? "only one of the two lists has ''"
                            : "the labels cannot be read exactly in their character set");
        }
        // The value is not shown, as an account may alter a table that it may not read.
        return supported
                ? "archived rows hold values of " + column.sql() + " that " + shown(type, column.type())
                        + " would change or reject"
                : "archived values of " + column.sql() + " cannot be converted from " + shown(column.type(), type)
                        + " to " + shown(type, column.type());
    }

    private static String shown(ColumnType type, ColumnType other) {
        String declared = type.members().isEmpty() ? type.declared() : "that " + type.family();
        return declared
                + (type.collation() == null || type.charset().equals(other.charset()) ? "" : " in " + type.charset());
    }

    private static boolean fitsByRange(ArchiveFile file, Column column, TypeConversion conversion) {
        if (!column.type().isExactNumber()
                || !conversion.to().isExactNumber()
                || conversion.to().scale() < column.type().scale()) {
            return false;
        }
        ValueRange range = file.of(column, ValueOrders.ofNumber(column.type()));
        return range.min() != null
                && range.max() != null
                && conversion.exact(range.min()) != null
                && conversion.exact(range.max()) != null;
    }

    public boolean allNull(Column column) {
        return first(purged(), new Filter.NullTest(column, false), column, value -> true) == null;
    }

    private @Nullable Long first(
            ArchiveView view, Filter filter, Column column, java.util.function.Predicate<@Nullable Object> wanted) {
        AtomicReference<@Nullable Long> found = new AtomicReference<>();
        scanner.scan(
                new ScanRequest(table, view, filter, List.of(column), new ScanStats()),
                true,
                stillWanted,
                batch -> batch.forEachRow(List.of(column), (row, rowId) -> {
                    if (wanted.test(row[0])) {
                        found.set(rowId);
                    }
                    return found.get() == null;
                }));
        return found.get();
    }

    /** The least AUTO_INCREMENT value, from {@code wanted} up, that is past every archived id. */
    public BigDecimal counterFrom(LiveTable live, BigDecimal wanted) {
        Column id = live.autoIncrementColumn() == null ? null : table.layout().column(live.autoIncrementColumn());
        Object start =
                id == null || id.type().family() != TypeFamily.INTEGER ? null : Values.ofDecimal(id.type(), wanted);
        // The counter stops at the end of the type, where the server hands out nothing more.
        if (id == null || start == null || wanted.compareTo(id.type().greatest()) == 0) {
            return wanted;
        }
        Object found =
                highest(id, Filter.compare(id, ValueOrders.ofNumber(id.type()), Comparison.GREATER_OR_EQUAL, start));
        return found == null ? wanted : Values.toDecimal(id.type(), found).add(BigDecimal.ONE);
    }

    /** The highest value of a number or a date among some archived rows, or null if they have none. */
    public @Nullable Object highest(Column column, Filter among) {
        ValueOrder order = ValueOrders.ofNumber(column.type());
        AtomicReference<@Nullable Object> highest = new AtomicReference<>();
        scanner.scan(
                new ScanRequest(table, byOrder(column), among, List.of(column), new ScanStats()),
                true,
                stillWanted,
                new ScanRequest.Consumer() {
                    @Override
                    public boolean accept(RowBatch batch) {
                        return batch.forEachRow(List.of(column), (row, rowId) -> {
                            Object value = requireNonNull(row[0]);
                            highest.updateAndGet(
                                    known -> known == null || order.compare(value, known) > 0 ? value : known);
                            return true;
                        });
                    }

                    @Override
                    public Filter bound() {
                        Object known = highest.get();
                        return known == null ? Filter.all() : Filter.compare(column, order, Comparison.GREATER, known);
                    }

                    @Override
                    public Comparator<ArchiveFile> fileOrder() {
                        return Comparator.comparingInt(ArchiveFile::id).reversed();
                    }
                });
        return highest.get();
    }

    @Override
    public void close() {
        scanner.close();
    }
}
