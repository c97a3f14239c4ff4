package io.coldgate.planner.function;

import static java.util.Objects.requireNonNull;

import io.coldgate.planner.read.Reading;
import io.coldgate.planner.route.Archive;
import io.coldgate.planner.session.Execution;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.TableStatus;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.table.Column;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code coldgate.tables}, {@code coldgate.files} and {@code coldgate.jobs}. */
final class StatusTables {
    static final String SCHEMA = "coldgate";

    private static final String OF_TABLE = "shard table_schema table_name ";
    private static final Map<String, String> COLUMNS = Map.of(
            "tables",
                    OF_TABLE
                            + "state #hot_rows #copied_rows #archived_rows #hot_bytes #archive_bytes #files tenant location",
            "files", OF_TABLE + "#file_id #job_id state #row_count #archived_rows #tombstones #bytes last_key location",
            "jobs",
                    OF_TABLE
                            + "#job_id state paused archive_when @cutoff #copied_rows #purged_rows #kept_rows @started_at @updated_at");

    private StatusTables() {}

    static boolean exists(@Nullable String schema, String name) {
        return SCHEMA.equalsIgnoreCase(schema) && COLUMNS.containsKey(name.toLowerCase(Locale.ROOT));
    }

    /** A query for the rows of these tables. */
    static String select(Reading reading, Execution execution, String name, List<Archive> visible) {
        String kind = name.toLowerCase(Locale.ROOT);
        Shard shard = reading.shard();
        Table rows = new Table(execution, reading.stageBytes(), SCHEMA + "." + kind, requireNonNull(COLUMNS.get(kind)));
        for (Archive archive : visible) {
            ArchivedTable table = archive.table();
            TableStatus status = shard.server().call(db -> TableStatus.read(db, table));
            String schema = table.name().schema();
            String tableName = table.name().name();
            Column tenant = table.layout().tenant();
            switch (kind) {
                case "tables" ->
                    rows.add(
                            shard.name(),
                            schema,
                            tableName,
                            status.lastJob().map(job -> lower(job.state())).orElse("new"),
                            status.hotRows(),
                            status.copiedRows(),
                            status.archivedRows(),
                            status.hotBytes(),
                            status.archiveBytes(),
                            status.liveFiles().size(),
                            tenant == null ? null : tenant.name(),
                            shard.store().locate(table.prefix()));
                case "files" ->
                    status.files()
                            .forEach(file -> rows.add(
                                    shard.name(),
                                    schema,
                                    tableName,
                                    file.id(),
                                    file.jobId() == 0 ? null : file.jobId(),
                                    lower(file.state()),
                                    file.rows(),
                                    status.archivedRows(file),
                                    status.tombstonesIn(file),
                                    file.bytes(),
                                    file.lastKey().isEmpty()
                                            ? null
                                            : table.layout().displayKey(file.lastKey()),
                                    shard.store().locate(table.key(file.name()))));
                default ->
                    status.jobs().forEach(job -> {
                        long waiting = status.liveFiles().stream()
                                .filter(file -> file.jobId() == job.id())
                                .mapToLong(file -> file.rows() - file.purgeMark())
                                .sum();
                        rows.add(
                                shard.name(),
                                schema,
                                tableName,
                                job.id(),
                                lower(job.state()),
                                job.paused(),
                                job.archiveWhen(),
                                job.cutoff().utc(),
                                job.purgedRows() + job.keptRows() + waiting,
                                job.purgedRows(),
                                job.keptRows(),
                                job.startedAt(),
                                job.updatedAt());
                    });
            }
        }
        return rows.select();
    }

    private static String lower(Enum<?> state) {
        return state.name().toLowerCase(Locale.ROOT);
    }
}
