package io.coldgate.jobs.coordination;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Gives each turn of a schedule to exactly one of a shard's gateways. A lock in MySQL keeps two from running at once,
 * and a record in the store keeps a second from repeating the turn. Turns go by the database's clock.
 */
public final class ScheduleLock {
    /**
     * When the scheduled jobs run.
     *
     * @param offset from midnight UTC
     * @param purge whether archived rows are deleted from MySQL
     */
    public record Schedule(Duration every, Duration offset, boolean purge) {}

    /** The last turn that a gateway took. */
    record LastTurn(
            @JsonProperty("start") long start,
            @JsonProperty("finished") boolean finished) {}

    private final Shard shard;
    private final Schedule schedule;
    private final long since;
    private long handled;

    public ScheduleLock(Shard shard, Schedule schedule) {
        this(shard, schedule, Duration.ZERO);
    }

    /** @param missed for how long the gateway has been running without the shard, so that a turn in that time counts */
    public ScheduleLock(Shard shard, Schedule schedule, Duration missed) {
        this.shard = shard;
        this.schedule = schedule;
        this.since = now() - missed.toSeconds();
    }

    private long now() {
        return shard.server().call(db -> db.number("SELECT UNIX_TIMESTAMP()"));
    }

    /** Does the work if a turn has begun since this was made and nobody has taken it, or if a gateway died in its turn. */
    public void offer(Runnable work) {
        take(() -> {
            work.run();
            return true;
        });
    }

    /** Whether {@link #offer} has work to do. The turn is then on record, and is owed even if this gateway stops. */
    public boolean due() {
        return take(() -> false);
    }

    /** Returns whether the work was called and left the turn unfinished. */
    private boolean take(BooleanSupplier finishes) {
        long now = now();
        long start = now
                - Math.floorMod(
                        now - schedule.offset().toSeconds(), schedule.every().toSeconds());
        if (start <= handled) {
            return false;
        }
        try (DbConnection db = shard.server().connect()) {
            if (db.isReadOnly()
                    || !TableLock.tryTake(db, new TableName(shard.name(), CatalogTables.PREFIX + "schedule"), 0)) {
                return false;
            }
            // The object's name includes the shard's owner, so that a clone of the server that uses the same store
            // keeps its own record of scheduled runs.
            String key = ObjectKeys.segment(shard.name()) + "/turn-"
                    + Long.toHexString(RowHasher.hashBytes(shard.owner().getBytes(UTF_8))) + ".json";
            byte[] stored = shard.store().get(key);
            LastTurn last = stored == null
                    ? new LastTurn(0, true)
                    : Json.read(
                            stored,
                            new TypeReference<LastTurn>() {},
                            shard.store().locate(key));
            if (!last.finished() || (last.start() < start && start >= since)) {
                shard.store().put(key, Json.bytes(new LastTurn(start, false)));
                if (!finishes.getAsBoolean()) {
                    return true;
                }
                shard.store().put(key, Json.bytes(new LastTurn(start, true)));
            }
            handled = start;
            return false;
        }
    }
}
