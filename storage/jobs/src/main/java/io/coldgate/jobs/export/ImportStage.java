package io.coldgate.jobs.export;

import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.jobs.compare.StageResult;
import io.coldgate.jobs.compare.WorkerMessages;
import io.coldgate.jobs.rows.SourceTable;
import io.coldgate.jobs.rows.TenantFileWriter;
import io.coldgate.jobs.shuffle.ShuffleStage;
import io.coldgate.jobs.shuffle.SortRecord;
import io.coldgate.jobs.snapshot.ExportException;
import io.coldgate.jobs.snapshot.ExportFile;
import io.coldgate.jobs.snapshot.ExportPage;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sorts an export's matching rows by tenant and key, and writes them as files that no catalog knows yet. */
final class ImportStage implements ShuffleStage {
    private static final int MOST_SAMPLED_FILES = 64;
    private static final int SAMPLED_FILES_A_PART = 4;
    private static final int SAMPLE_EVERY = 16;

    /** A part ends in a file that is not full, so each gets enough rows for a few. */
    private static final int FILES_A_PART = 2;

    private final StageContext place;
    private final StageSettings settings;
    private final TableLayout layout;
    private final List<Column> sortColumns;
    private final List<ValueOrder> orders;

    ImportStage(StageContext place, StageSettings settings) {
        this.place = place;
        this.settings = settings;
        this.layout = place.layout();
        this.sortColumns = layout.sortColumns();
        this.orders = sortColumns.stream()
                .map(column -> ArchiveFileWriter.sortOrder(
                        column.type(), place.shard().orders().of(column.type())))
                .toList();
    }

    /** Ranges of tenants, from the first rows of some files. A large tenant is spread over several. */
    @Override
    public List<byte[]> boundaries(List<String> inputs, int mostParts) {
        List<SnapshotExport.Part> all = inputs.stream()
                .map(input -> WorkerMessages.read(input, SnapshotExport.Part.class))
                .toList();
        int files = mostParts == 1
                ? 0
                : Math.min(all.size(), Math.min(MOST_SAMPLED_FILES, mostParts * SAMPLED_FILES_A_PART));
        List<byte[]> keys = new ArrayList<>();
        SortRecord record = new SortRecord();
        double fullFiles = 0;
        long sampledBytes = 1;
        for (int i = 0; i < files; i++) {
            SnapshotExport.Part part = all.get((int) ((long) i * all.size() / files));
            ExportFile file = new ExportFile(place.export(), part, layout);
            ExportPage page = file.next();
            sampledBytes += part.bytes();
            int[] matches = page == null
                    ? new int[0]
                    : page.matching(place.condition()).stream().toArray();
            for (int at = 0; page != null && at < matches.length; at++) {
                @Nullable Object[] values = page.row(matches[at]);
                fullFiles += TenantFileWriter.shareOfFile(values, settings.fileRows()) * file.rows() / page.rows();
                if (at % SAMPLE_EVERY == 0) {
                    putKey(record, page.vectors(layout.columns()), matches[at]);
                    keys.add(record.key());
                }
            }
        }
        double expected =
                fullFiles * all.stream().mapToLong(SnapshotExport.Part::bytes).sum() / sampledBytes;
        int parts = (int) Math.min(Math.min(mostParts, keys.size()), expected / FILES_A_PART);
        keys.sort(Arrays::compareUnsigned);
        return IntStream.range(1, parts)
                .mapToObj(part -> keys.get((int) ((long) part * keys.size() / parts)))
                .toList();
    }

    /** Returns how much of the key is the tenant's. */
    private int putKey(SortRecord record, ColumnVector[] page, int row) {
        record.clear();
        int tenantBytes = 0;
        for (int i = 0; i < sortColumns.size(); i++) {
            record.putOrdered(orders.get(i), page[sortColumns.get(i).position()], row);
            tenantBytes = i == 0 && layout.tenant() != null ? record.length() : tenantBytes;
        }
        record.endKey();
        return tenantBytes;
    }

    @Override
    public void read(String input, Consumer<SortRecord> records, Consumer<String> results) {
        ExportFile file = new ExportFile(
                place.export(), WorkerMessages.read(input, SnapshotExport.Part.class), layout, settings.onlyCopy());
        List<Column> deciding = place.condition().columns().toList();
        RowHasher hasher = layout.hasher();
        SortRecord record = new SortRecord();
        long taken = 0;
        long unfit = 0;
        for (ExportPage page = file.next(); page != null; page = file.next()) {
            BitSet rows = page.matching(place.condition());
            rows.or(page.unfitIn(deciding));
            BitSet spoilt = page.unfitIn(layout.columns());
            ColumnVector[] values = page.vectors(layout.columns());
            for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
                int tenantBytes = putKey(record, values, row);
                record.putInt(tenantBytes).putLong(hasher.hash(values, row));
                for (ColumnVector column : values) {
                    record.putValue(column, row);
                }
                if (!spoilt.get(row) && record.length() <= SourceTable.MAX_ROW_BYTES) {
                    records.accept(record);
                    taken++;
                } else if (settings.onlyCopy()) {
                    throw refusal(file, page, row);
                } else {
                    unfit++;
                }
            }
        }
        results.accept(StageResult.counting(StageResult.Count.TAKEN, taken));
        results.accept(StageResult.counting(StageResult.Count.UNFIT, unfit));
        results.accept(StageResult.counting(StageResult.Count.READ, file.rows()));
    }

    private ExportException refusal(ExportFile file, ExportPage page, int row) {
        String problem = layout.columns().stream()
                .filter(column -> page.unfit().get(column.position()).get(row))
                .findFirst()
                .map(column -> "has a value that column " + column.sql() + " "
                        + column.type().declared() + (column.nullable() ? "" : " NOT NULL") + " cannot hold")
                .orElse("is larger than 16 MB");
        return new ExportException(
                "row " + (page.first() + row + 1) + " of " + file.location() + " " + problem
                        + ", and MySQL no longer has it; leave it out with archive_when, or restore the snapshot and archive from there");
    }

    @Override
    public Reducer reducer(Consumer<String> results) {
        TenantFileWriter files = new TenantFileWriter(
                place.shard(), place.table(), settings.fileRows(), file -> results.accept(StageResult.of(file)));
        return new Reducer() {
            private final @Nullable Object[] row = new Object[layout.columns().size()];
            private byte[] tenant = new byte[0];

            @Override
            public void accept(SortRecord record) {
                ByteBuffer value = record.value();
                int tenantBytes = value.getInt();
                boolean newTenant = !record.startsWith(tenant, tenantBytes);
                tenant = newTenant ? Arrays.copyOf(record.bytes(), tenantBytes) : tenant;
                long hash = value.getLong();

                for (int i = 0; i < row.length; i++) {
                    row[i] = SortRecord.getValue(value);
                }
                files.add(row, hash, newTenant);
            }

            @Override
            public void finish() {
                files.finish();
            }
        };
    }
}
