package io.coldgate.jobs.erase;

import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.Throttle;
import io.coldgate.jobs.rows.RowMatcher;
import io.coldgate.jobs.rows.RowSelection;
import io.coldgate.jobs.rows.SourceTable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Counts and deletes the rows in MySQL that an erasure matches. It uses a connection of its own, whose clock is fixed at the cutoff. */
final class HotRowEraser {
    private final JobContext context;
    private final DbConnection hot;
    private final TableLayout layout;
    private final SourceTable source;
    private final String condition;

    HotRowEraser(
            JobContext context, RowSelection selection, JobRecord.Cutoff cutoff, DbConnection hot, TableLayout layout) {
        String bare = selection.condition(context, layout);
        this.context = context;
        this.hot = hot;
        this.layout = layout;
        this.source = new SourceTable(hot, layout, cutoff);
        this.condition = SourceTable.enclosed(bare);
        // A strict DELETE fails on a warning that a SELECT passes over. Triggers cannot fire for archived rows
        // either.
        hot.update("SET sql_mode = " + RowInserts.SETTINGS.get("sql_mode") + ", " + RowInserts.MOVING + " = 1");
        RowMatcher.requireValid(hot, layout.name(), layout.name().sql(), bare, RowMatcher.AS_WHERE);
    }

    TableLayout layout() {
        return layout;
    }

    long count() {
        return source.count(condition, Progress.SILENT).matching();
    }

    void keys(Consumer<List<List<Object>>> sink) {
        List<List<Object>> chunk = new ArrayList<>();
        source.keys(condition, ErasedKeys.CHUNK, keys -> {
            chunk.addAll(keys);
            if (chunk.size() >= ErasedKeys.CHUNK) {
                sink.accept(chunk);
                chunk.clear();
            }
        });
        if (!chunk.isEmpty()) {
            sink.accept(chunk);
        }
    }

    long delete(List<List<Object>> keys, Throttle throttle) {
        Backoff backoff = new Backoff(hot, context, "erasure");
        long deleted = 0;
        int size = context.pace().batchRows();
        for (int start = 0; start < keys.size(); start += size) {
            List<List<Object>> batch = keys.subList(start, Math.min(keys.size(), start + size));
            deleted += backoff.throttled(throttle, () -> source.erase(batch, condition));
            context.progress().advance(batch.size());
        }
        return deleted;
    }
}
