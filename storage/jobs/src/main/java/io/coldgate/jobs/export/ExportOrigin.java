package io.coldgate.jobs.export;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.Tuple;
import io.coldgate.jobs.rows.SourceTable;
import io.coldgate.jobs.snapshot.ExportFile;
import io.coldgate.jobs.snapshot.ExportPage;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Looks for signs that an export is another shard's. Nothing in an export says which server it is of. */
final class ExportOrigin {
    private static final int SAMPLED_FILES = 5;
    private static final int ROWS_A_FILE = 100;

    /** Fewer rows than this prove nothing. */
    private static final int ENOUGH_ROWS = 10;

    private static final String OVERRIDE = "; check the address and --shard, or add --trust-shard";

    private ExportOrigin() {}

    /** Records that the export is this shard's, and throws if it has been imported into another. */
    static synchronized void claim(Shard shard, SnapshotExport export, boolean trusted) {
        String key = "export-" + export.id() + ".json";
        byte[] json = shard.store().get(key);
        String owner = json == null
                ? null
                : Json.read(json, new TypeReference<String>() {}, shard.store().locate(key));
        if (owner != null && !owner.equals(shard.name()) && !trusted) {
            throw new ConfigurationException(export + " has been imported into shard " + owner + OVERRIDE);
        }
        if (!shard.name().equals(owner)) {
            shard.store().put(key, Json.bytes(shard.name()));
        }
    }

    /**
     * Looks some of the export's rows up in MySQL. One that is there with its tenant, or without tenants unchanged, is
     * enough.
     *
     * @param expected whether MySQL should still have them
     */
    static void requireSampleInMysql(
            Shard shard, TableLayout layout, SnapshotExport export, List<SnapshotExport.Part> parts, boolean expected) {
        Map<Tuple, @Nullable Object[]> sample = sample(layout, export, parts);
        if (sample.size() < ENOUGH_ROWS) {
            return;
        }
        try (DbConnection db = shard.server().connect()) {
            List<@Nullable Object[]> found = new SourceTable(db, layout, new JobRecord.Cutoff(0, ZoneOffset.UTC))
                    .find(sample.values().stream().map(layout::keyOf).toList());
            Column tenant = layout.tenant();
            for (@Nullable Object[] row : found) {
                @Nullable
                Object[] exported = sample.get(new Tuple(layout.keyOf(row).toArray()));
                if (exported != null
                        && (tenant == null
                                ? Arrays.deepEquals(row, exported)
                                : Objects.deepEquals(row[tenant.position()], exported[tenant.position()]))) {
                    return;
                }
            }
            boolean others = found.size() >= ENOUGH_ROWS;
            if (others
                    || (expected && db.number("SELECT 1 FROM " + layout.name().sql() + " LIMIT 1") == 1)) {
                throw new ConfigurationException(export + " seems to be another shard's: of " + sample.size()
                        + " of its rows, " + (others ? found.size() + " have keys that other rows have" : "none is")
                        + " in " + layout.name() + OVERRIDE);
            }
        }
    }

    /** From the first file, the last, and some between. */
    private static Map<Tuple, @Nullable Object[]> sample(
            TableLayout layout, SnapshotExport export, List<SnapshotExport.Part> parts) {
        Map<Tuple, @Nullable Object[]> sample = new HashMap<>();
        for (int index : IntStream.range(0, SAMPLED_FILES)
                .map(i -> (int) ((parts.size() - 1L) * i / (SAMPLED_FILES - 1)))
                .distinct()
                .toArray()) {
            ExportPage page = new ExportFile(export.store(), parts.get(index), layout).next();
            if (page != null) {
                BitSet unfit = page.unfitIn(layout.key());
                for (int row = page.rows() - 1; row >= 0; row -= 1 + page.rows() / ROWS_A_FILE) {
                    if (!unfit.get(row)) {
                        sample.put(new Tuple(layout.keyOf(page.row(row)).toArray()), page.row(row));
                    }
                }
            }
        }
        return sample;
    }
}
