package io.coldgate.jobs.rows;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.jobs.JobContext;
import java.util.function.Predicate;

/** The archived rows of a table that match a condition now. */
public record MatchingRows(
        Shard shard, JobContext.Pruner pruner, DbConnection db, ArchivedTable table, String condition) {
    public boolean anyExist() {
        return !forEachFile(rows -> rows.isEmpty());
    }

    /** Returns false as soon as the visitor does. */
    public boolean forEachFile(Predicate<RowIdSet> visitor) {
        ArchiveView view = ArchiveView.current(db, table);
        try (RowMatcher matcher = new RowMatcher(shard, pruner, table, true, condition, JobRecord.Cutoff.now(db))) {
            return view.files().stream()
                    .allMatch(file -> visitor.test(RowIdSet.of(matcher.matches(file).stream()
                            .filter(rowId ->
                                    rowId < view.below() && !view.dead().contains(rowId))
                            .boxed()
                            .toList())));
        }
    }
}
