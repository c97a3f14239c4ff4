package io.coldgate.jobs;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The table that a job works on, with its shard, its settings and where it reports progress.
 *
 * @param settings null for a table that is not in the configuration
 */
public record JobContext(
        Shard shard,
        TableName table,
        @Nullable TableSettings settings,
        PurgeSettings pace,
        Pruner pruner,
        Progress progress) {
    /** Derives from an SQL condition a filter that the archive can be pruned by. */
    public interface Pruner {
        Pruner NONE = (shard, db, layout, condition) -> Filter.all();

        /**
         * A filter that keeps at least the rows that the condition does.
         *
         * @param db the session that evaluates the condition, whose clock stands still at a fixed UTC offset
         */
        Filter filter(Shard shard, DbConnection db, TableLayout layout, String condition);
    }

    /** The tenant column by the configuration, or else by the catalog. */
    public @Nullable Column tenantOf(TableLayout layout) {
        Column configured = settings == null || settings.tenant() == null ? null : layout.column(settings.tenant());
        return configured == null ? layout.tenant() : configured;
    }

    /** The layout of new files. */
    public TableLayout layoutOf(ArchivedTable archived, LiveTable live) {
        TableLayout known = archived.layout();
        Column tenant = known.tenant();
        TableLayout wanted = (settings == null
                        ? TableSettings.defaults(table, tenant == null ? null : tenant.name())
                        : settings)
                .layoutOf(live);
        UnaryOperator<Column> ours = column -> requireNonNull(known.column(column.name()));
        return new TableLayout(
                known.name(),
                known.columns(),
                known.key(),
                wanted.tenant() == null ? null : ours.apply(wanted.tenant()),
                wanted.lookups().stream()
                        .map(lookup -> lookup.stream().map(ours).toList())
                        .toList());
    }

    public int fileRows() {
        return settings == null ? TableSettings.DEFAULT_FILE_ROWS : settings.fileRows();
    }

    /** The same context, for a step whose progress is not reported. */
    public JobContext silent() {
        return new JobContext(shard, table, settings, pace, pruner, Progress.SILENT);
    }
}
