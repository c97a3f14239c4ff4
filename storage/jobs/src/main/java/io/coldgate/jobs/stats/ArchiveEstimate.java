package io.coldgate.jobs.stats;

import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.lifecycle.TableHold;
import io.coldgate.jobs.rows.SourceTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What archiving a table now would move and save.
 *
 * @param unstorableRows matching rows that would stay, being too large or holding JSON that does not survive as text
 * @param mysqlBytes the moving rows' share of the table's data and indexes
 * @param archiveBytes scaled up from a sample written as Parquet in memory
 */
public record ArchiveEstimate(long rows, long movingRows, long unstorableRows, long mysqlBytes, long archiveBytes) {
    /** List prices in US dollars for a GB-month in us-east-1: single-AZ RDS gp3, and S3 Standard. */
    public static final double RDS_PRICE = 0.115;

    public static final double S3_PRICE = 0.023;

    private static final int SAMPLE_HEAP_BYTES = 16 << 20;

    public static ArchiveEstimate of(Shard shard, TableSettings settings, TableLayout layout, Progress progress) {
        try (DbConnection db = shard.server().connect()) {
            InnoDbSize size = InnoDbSize.of(db, layout.name());
            SourceTable source = new SourceTable(db, layout, JobRecord.Cutoff.now(db));
            String condition = TableHold.exists(shard, layout.name())
                    ? "FALSE"
                    : new TableCatalog(db, shard.name())
                            .find(layout.name())
                            .filter(table -> table.layout()
                                            .differenceFrom(LiveTable.read(db, layout.name())
                                                    .orElseThrow())
                                    == null)
                            .map(table -> source.unlessHeld(table, settings.archiveWhen()))
                            .orElse(SourceTable.enclosed(settings.archiveWhen()));
            progress.phase("count", size.rows());
            SourceTable.Counts counts = source.count(condition, progress);
            progress.end();
            long moving = counts.matching() - counts.unstorable();
            List<@Nullable Object[]> sample = moving == 0 ? List.of() : source.sample(condition, SAMPLE_HEAP_BYTES);
            if (sample.isEmpty()) {
                return new ArchiveEstimate(counts.rows(), moving, counts.unstorable(), 0, 0);
            }
            double storedPerRow = (double) ArchiveFileWriter.write(layout, shard.orders()::of, sample)
                            .content()
                            .length
                    / sample.size();
            return new ArchiveEstimate(
                    counts.rows(),
                    moving,
                    counts.unstorable(),
                    (long) ((double) size.bytes() * moving / counts.rows()),
                    (long) (storedPerRow * moving));
        }
    }

    public double monthlySavingDollars() {
        return monthlySavingDollars((double) mysqlBytes, archiveBytes);
    }

    public static double monthlySavingDollars(double mysqlBytes, long archiveBytes) {
        return (mysqlBytes * RDS_PRICE - archiveBytes * S3_PRICE) / (1 << 30);
    }
}
