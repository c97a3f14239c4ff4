package io.coldgate.storage.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.storage.Json;
import io.coldgate.storage.catalog.CatalogTables;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.store.ObjectKeys;
import io.coldgate.storage.table.TableName;
import io.coldgate.storage.value.RowHasher;
import java.time.Duration;

/**
 * Gives each turn of a schedule to one of a shard's gateways. A lock in MySQL keeps two from running at once, and a
 * record in the store keeps a second from repeating the turn. Turns go by the database's clock.
 */
public final class Turns {
    /**
     * When the scheduled jobs run.
     *
     * @param offset from midnight UTC
     * @param purge whether archived rows are deleted from MySQL
     */
    public record Schedule(Duration every, Duration offset, boolean purge) {}

    /** The last turn that a gateway took. */
    record Taken(long start, boolean finished) {}

    private final Shard shard;
    private final Schedule schedule;
    private final long since;
    private long handled;

    public Turns(Shard shard, Schedule schedule) {
        this.shard = shard;
        this.schedule = schedule;
        this.since = now();
    }

    private long now() {
        return shard.server().call(db -> db.number("SELECT UNIX_TIMESTAMP()"));
    }

    /** Does the work if a turn has begun since this was made and nobody has taken it, or if a gateway died in its turn. */
    public void offer(Runnable work) {
        long now = now();
        long start = now
                - Math.floorMod(
                        now - schedule.offset().toSeconds(), schedule.every().toSeconds());
        if (start <= handled) {
            return;
        }
        try (Database db = shard.server().connect()) {
            if (db.number("SELECT CONCAT(@@read_only) IN ('0', 'OFF')") == 0
                    || !TableLock.tryTake(db, new TableName(shard.name(), CatalogTables.PREFIX + "schedule"), 0)) {
                return;
            }
            // A clone that shares the store has turns of its own.
            String key = ObjectKeys.segment(shard.name()) + "/turn-"
                    + Long.toHexString(RowHasher.hashBytes(shard.owner().getBytes(UTF_8))) + ".json";
            byte[] stored = shard.store().get(key);
            Taken last = stored == null
                    ? new Taken(0, true)
                    : Json.read(
                            stored, new TypeReference<Taken>() {}, shard.store().locate(key));
            if (!last.finished() || (last.start() < start && start >= since)) {
                shard.store().put(key, Json.bytes(new Taken(start, false)));
                work.run();
                shard.store().put(key, Json.bytes(new Taken(start, true)));
            }
            handled = start;
        }
    }
}
