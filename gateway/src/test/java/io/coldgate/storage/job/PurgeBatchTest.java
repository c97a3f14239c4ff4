package io.coldgate.storage.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.gateway.testing.Installation;
import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.FileCatalog;
import io.coldgate.storage.catalog.GuardCatalog;
import io.coldgate.storage.catalog.Job;
import io.coldgate.storage.catalog.TableCatalog;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.scan.StoredFile;
import io.coldgate.storage.table.TableName;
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
            Database db = app.keep(shard.server().connect());
            ArchivedTable table = new TableCatalog(db, "main")
                    .find(new TableName("batch", "t"))
                    .orElseThrow();
            FileCatalog catalog = new FileCatalog(db, table);
            catalog.moveAll(ArchiveFile.State.VALIDATED, ArchiveFile.State.PURGING);
            ArchiveFile file = catalog.all().get(0);
            StoredFile stored = StoredFile.verify(shard.store(), table, file);
            SourceTable source = new SourceTable(db, table.layout(), Job.Cutoff.now(db));
            IntFunction<PurgeBatch> row = position -> new PurgeBatch(
                    file,
                    position,
                    List.of(List.of(position + 1L)),
                    new long[] {stored.hashAt(position)},
                    new BitSet());

            assertThat(row.apply(0).apply(db, catalog, source, () -> {})).isEqualTo(new PurgeBatch.Outcome(1, 0));
            assertThat(row.apply(0).apply(db, catalog, source, () -> {})).isEqualTo(PurgeBatch.Outcome.NOTHING);
            assertThatThrownBy(() -> row.apply(2).apply(db, catalog, source, () -> {}))
                    .hasMessageContaining("another purge");
            assertThat(new GuardCatalog(db, table).tombstones().stream()).isEmpty();
            assertThat(app.direct().value("SELECT GROUP_CONCAT(id) FROM t")).isEqualTo("2,3");
        }
    }
}
