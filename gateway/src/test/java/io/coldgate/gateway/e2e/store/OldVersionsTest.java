package io.coldgate.gateway.e2e.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.S3Server;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a bucket with versioning keeps of the files that Coldgate deletes. */
@Tag("slow")
class OldVersionsTest {
    private static final String ROWS =
            " (id INT PRIMARY KEY, who VARCHAR(9)) SELECT 1 AS id, 'ann' AS who UNION SELECT 2, 'bob' UNION SELECT 3, 'cy';";

    @Test
    void aRetiredFileCanBePutBackUntilAnErasure() {
        try (Installation app = new Installation("old_versions")) {
            S3Server s3 = app.keep(S3Server.versioned());
            app.onS3(s3)
                    .source("CREATE TABLE live" + ROWS + "CREATE TABLE emptied" + ROWS)
                    .configure("""
                    compact: {grace: 0s}
                    tables:
                      old_versions.live: {archive_when: id > 0}
                      old_versions.emptied: {archive_when: id > 0}
                    """)
                    .purge();
            List<String> files = s3.versions(".parquet");
            assertThat(files).hasSize(2);
            app.gateway().run("DELETE FROM live WHERE id < 3", "TRUNCATE emptied");

            app.coldgate("compact").succeeded();
            app.coldgate("compact").succeeded();

            try (ObjectStore store = app.configuration().openStore()) {
                files.forEach(key -> assertThat(store.get(key.substring(key.indexOf('/') + 1)))
                        .as(key)
                        .isNull());
            }
            assertThat(s3.versions(".parquet")).containsAll(files);

            app.coldgate("erase", "old_versions.live", "--where", "who = 'ann'", "--yes")
                    .succeeded();
            app.coldgate("erase", "old_versions.emptied", "--where", "who = 'ann'", "--yes")
                    .succeeded();

            assertThat(s3.versions(".parquet")).doesNotContainAnyElementsOf(files);
            assertThat(app.gateway().rows("SELECT who FROM live")).containsExactly(List.of("cy"));
            app.coldgate("compact").succeeded();
            assertThat(s3.versions("/emptied")).noneMatch(key -> key.endsWith(Manifest.NAME));
        }
    }
}
