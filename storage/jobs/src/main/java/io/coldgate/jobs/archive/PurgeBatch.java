package io.coldgate.jobs.archive;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.value.Tuple;
import io.coldgate.jobs.rows.NoWaitRows;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * Some consecutive rows of a file, which change tier in one transaction.
 *
 * @param start the position of the first in the file
 * @param hashes of the rows as they were read back from the store
 * @param spared rows that must stay in MySQL, counted from the batch's start
 */
record PurgeBatch(ArchiveFile file, int start, List<List<Object>> keys, long[] hashes, BitSet spared) {
    /** @param kept rows that had changed or gone, whose copies got a tombstone */
    record Counts(long purged, long kept) {
        static final Counts NOTHING = new Counts(0, 0);

        Counts plus(Counts other) {
            return new Counts(purged + other.purged, kept + other.kept);
        }
    }

    /**
     * Does nothing if the batch has been applied before. It waits only for the guard, while it holds no other lock.
     *
     * @param contention hears of each row lock that the batch loses
     * @param stillSafe runs once the rows are locked, when no DDL can change the table any more, and throws to stop
     */
    Counts apply(
            DbConnection db, FileCatalog catalog, NoWaitRows source, PurgeContention contention, Runnable stillSafe) {
        source.chooseIsolation();
        return db.transaction(() -> {
            int mark = catalog.lockForPurge(file);
            if (mark >= start + keys.size()) {
                return Counts.NOTHING;
            }
            if (mark != start) {
                throw new ColdgateException(
                        "another purge is working on the same file; run the command again when it has ended");
            }
            Map<Tuple, Long> live = contention.attempt(() -> source.lock(keys));
            stillSafe.run();
            List<List<Object>> same = new ArrayList<>();
            List<Integer> kept = new ArrayList<>();
            for (int i = 0; i < keys.size(); i++) {
                Long hash = live.get(new Tuple(keys.get(i).toArray()));
                if (hash != null && hash == hashes[i] && !spared.get(i)) {
                    same.add(keys.get(i));
                } else {
                    kept.add(start + i);
                }
            }
            // The catalog is written first, so that a binlog reader knows a purge by its first event.
            catalog.advance(file, start, start + keys.size(), kept);
            long deleted = contention.attempt(() -> source.delete(same));
            if (deleted != same.size()) {
                throw new ColdgateException("a purge batch matched " + deleted + " rows instead of " + same.size()
                        + " and was rolled back; please report this");
            }
            return new Counts(deleted, kept.size());
        });
    }
}
