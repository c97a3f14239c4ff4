package io.coldgate.jobs.compact;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.PurgeSettings;
import io.coldgate.jobs.access.Grants;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.coordination.Throttle;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.jobs.ddl.TableRebuilds;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** Rebuilds a table online, which is the only way that InnoDB gives freed pages back to the disk. */
public final class Reclaimer {
    private static final int ATTEMPTS = 10;
    private static final Set<Integer> NOT_ONLINE = Set.of(1845, 1846);

    /** Data, indexes and free pages. */
    public record Result(long bytesBefore, long bytesAfter) {}

    private Reclaimer() {}

    public static Result run(Shard shard, TableName table, PurgeSettings pace, Progress progress) {
        try (DbConnection db = shard.server().connect();
                Throttle throttle = new Throttle(shard, pace)) {
            TableLock.take(db, table);
            Optional<ArchivedTable> archived = TableChanges.findCurrent(shard, db, table);
            if (LiveTable.read(db, table).isEmpty()) {
                throw new ColdgateException(table + " no longer exists; correct the name");
            }
            if (db.number("SELECT @@innodb_file_per_table") == 0) {
                throw new ColdgateException("innodb_file_per_table is off, so a rebuild of " + table
                        + " would give nothing back; turn it on");
            }
            // Clients queue behind the rebuild while it waits for its metadata lock.
            Backoff backoff = new Backoff(db, table, "reclaim", progress, reason -> {});
            // Values that the table already holds, such as zero dates, must pass.
            db.update("SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'");
            long before = backoff.untilDone(() -> bytes(db, table));
            BigDecimal nextId = InnoDbSize.of(db, table).nextAutoIncrement();
            backoff.waitWhile(throttle::reasonToWait);
            long id = DdlIntent.newId();
            db.number("SELECT GET_LOCK(?, 0)", DdlIntent.lockName(id));
            archived.ifPresent(known -> TableRebuilds.begin(shard, db, known, id));
            alter(db, table, "FORCE", progress);
            if (InnoDbSize.of(db, table).nextAutoIncrement().compareTo(nextId) < 0) {
                alter(db, table, "AUTO_INCREMENT = " + nextId.toPlainString(), progress);
            }
            archived.ifPresent(known ->
                    new TableChanges(shard, db, () -> {}).endRebuild(known, id, TableRebuilds.RebuildEffect.APPLIED));
            return new Result(before, backoff.untilDone(() -> bytes(db, table)));
        }
    }

    /** The attempts are few, because one that loses the lock at its end has rebuilt the table for nothing. */
    private static void alter(DbConnection db, TableName table, String change, Progress progress) {
        for (int attempt = 1; ; attempt++) {
            try {
                db.update("ALTER TABLE " + table.sql() + " " + change + ", ALGORITHM = INPLACE, LOCK = NONE");
                return;
            } catch (DatabaseException e) {
                if (e.denied()) {
                    throw Grants.needed(db, "ALTER", table.schema());
                }
                if (NOT_ONLINE.contains(e.code())) {
                    throw new ColdgateException(
                            table + " cannot be rebuilt while it is written to (" + ColdgateException.reason(e)
                                    + "); run OPTIMIZE TABLE when writes can wait",
                            e);
                }
                if (!e.contended()) {
                    throw e;
                }
                if (attempt == ATTEMPTS) {
                    throw new ColdgateException(
                            "open transactions kept " + table + " locked through " + ATTEMPTS
                                    + " attempts; run the command again when they have ended",
                            e);
                }
                progress.note("another transaction is using the table; trying again in " + attempt + " s");
                Threads.sleep(Duration.ofSeconds(attempt));
            }
        }
    }

    private static long bytes(DbConnection db, TableName table) {
        db.strings("ANALYZE NO_WRITE_TO_BINLOG TABLE " + table.sql());
        return InnoDbSize.of(db, table).bytes()
                + db.number(
                        "SELECT DATA_FREE FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                        table.schema(),
                        table.name());
    }
}
