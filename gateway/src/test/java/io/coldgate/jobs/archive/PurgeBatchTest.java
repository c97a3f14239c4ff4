package io.coldgate.jobs.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.jobs.coordination.GuardRequest;
import io.coldgate.jobs.rows.NoWaitRows;
import io.coldgate.jobs.rows.SourceTable;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

/** Lives in the batch's package, and in this module because it needs a server. */
class PurgeBatchTest {
    @Test
    void aBatchRepeatedAfterALostCommitDoesNotTombstoneItsOwnRows() {
        try (Installation app = new Installation("batch")
                .source("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);")
                .configure("tables: {batch.t: {archive_when: id > 0}}")) {
            app.coldgate("archive").succeeded();
            Shard shard = app.keep(app.configuration()
                    .shards()
                    .get(0)
                    .connect(app.configuration().openStore()));
            DbConnection db = app.keep(shard.server().connect());
            ArchivedTable table = new TableCatalog(db, "main")
                    .find(new TableName("batch", "t"))
                    .orElseThrow();
            FileCatalog catalog = new FileCatalog(db, table);
            catalog.moveAll(ArchiveFile.State.VALIDATED, ArchiveFile.State.PURGING);
            ArchiveFile file = catalog.all().get(0);
            StoredFile stored = StoredFile.verify(shard.store(), table, file);
            NoWaitRows source = new NoWaitRows(
                    db,
                    shard.server().version(),
                    table.layout(),
                    new SourceTable(db, table.layout(), JobRecord.Cutoff.now(db)));
            IntFunction<PurgeBatch> row = position -> new PurgeBatch(
                    file,
                    position,
                    List.of(List.of(position + 1L)),
                    new long[] {stored.hashAt(position)},
                    new BitSet());

            PurgeContention contention = new PurgeContention(new GuardRequest(db, table));
            assertThat(row.apply(0).apply(db, catalog, source, contention, () -> {}))
                    .isEqualTo(new PurgeBatch.Counts(1, 0));
            assertThat(row.apply(0).apply(db, catalog, source, contention, () -> {}))
                    .isEqualTo(PurgeBatch.Counts.NOTHING);
            assertThatThrownBy(() -> row.apply(2).apply(db, catalog, source, contention, () -> {}))
                    .hasMessageContaining("another purge");
            assertThat(new GuardCatalog(db, table).tombstones().stream()).isEmpty();
            assertThat(app.direct().value("SELECT GROUP_CONCAT(id) FROM t")).isEqualTo("2,3");
        }
    }
}
