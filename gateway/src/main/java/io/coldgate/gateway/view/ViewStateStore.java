package io.coldgate.gateway.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.gateway.binlog.BinlogPosition;
import io.coldgate.plan.view.PlainLiterals;
import io.coldgate.plan.view.ViewSettings;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A view's saved state: one row of {@code _coldgate_views}, in the view's schema. Each gateway that takes the view over
 * begins a new term, and the writes of an earlier term fail from then on.
 *
 * <p>A sweep is a pass over all keys: the backfill, or a reconcile. Requests for one are counted, and a sweep answers
 * those that were made before it began.
 */
final class ViewStateStore {
    static final String TABLE = CatalogTables.PREFIX + "views";

    /** Where a row image has these columns. */
    static final int NAME = 0;

    static final int BEAT = 1;
    static final int ASKED = 12;

    private static final int FORMAT_VERSION = 1;
    private static final int STOPPED_AFTER_SECONDS = 30;
    private static final String NOW = "UTC_TIMESTAMP(6)";

    /** The position of a heartbeat's transaction, up to which the view has every change. */
    record Checkpoint(
            @JsonProperty("position") BinlogPosition position,
            @JsonProperty("beat") long heartbeat) {}

    /**
     * The row.
     *
     * @param sameSettings whether the last term began with this gateway's query and key
     * @param fingerprint of the definition that the checkpoint and the sweep are about
     * @param sweptTo the bound up to which the current sweep has come
     */
    record Saved(
            ViewStatus status,
            boolean sameSettings,
            String fingerprint,
            @Nullable Checkpoint checkpoint,
            long asked,
            long answered,
            @Nullable String sweptTo,
            Duration sinceSweep) {
        boolean owesSweep() {
            return asked > answered;
        }
    }

    private final ViewSettings view;
    private final String table;
    private final String ofView;
    private final String settingsHash;
    private long term;

    ViewStateStore(ViewSettings view) {
        this.view = view;
        this.table = CatalogTables.sql(view.name().schema(), TABLE);
        this.ofView = " WHERE name = " + PlainLiterals.quoted(view.name().name());
        this.settingsHash = ViewTable.hash(view.key() + view.query().strip());
    }

    /** The name of the lock that the maintaining gateway holds. */
    TableName lockName() {
        return new TableName(view.name().schema(), TABLE + " " + view.name().name());
    }

    Optional<Saved> read(DbConnection db, String shard) {
        try {
            CatalogTables.requireNoViews(db, view.name().schema());
            return db
                    .list(
                            "SELECT *, TIMESTAMPDIFF(MICROSECOND, LEAST(fresh_at, COALESCE(stale_since, fresh_at), COALESCE(sweep_stale_since, fresh_at)), "
                                    + NOW + ") DIV 1000 AS lag_millis, TIMESTAMPDIFF(SECOND, swept_at, " + NOW
                                    + ") AS since_sweep, CAST(swept_at AS CHAR(19)) AS swept_text,"
                                    + " seen_at > " + NOW + " - INTERVAL " + STOPPED_AFTER_SECONDS
                                    + " SECOND AS alive FROM " + table + ofView,
                            row -> saved(shard, row))
                    .stream()
                    .findFirst();
        } catch (DatabaseException e) {
            if (e.missingTable()) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private Saved saved(String shard, ResultSet row) throws SQLException {
        if (row.getInt("format_version") != FORMAT_VERSION) {
            throw new ColdgateException("the state of view " + view.name()
                    + " was saved by another version of Coldgate; use that one, or delete its row from " + table);
        }
        String problem = row.getString("problem") != null ? row.getString("problem") : row.getString("sweep_problem");
        boolean sameSettings = settingsHash.equals(row.getString("settings"));
        if (!sameSettings && row.getBoolean("alive")) {
            problem = "another gateway maintains it with another query or key; give all gateways the same";
        }
        boolean owed = row.getLong("asked") > row.getLong("answered");
        String state = problem != null
                ? "failing"
                : !row.getBoolean("alive")
                        ? "stopped"
                        : row.getBoolean("building") ? "building" : owed ? "reconciling" : "streaming";
        byte[] checkpoint = row.getBytes("checkpoint");
        return new Saved(
                new ViewStatus(
                        shard,
                        view.name(),
                        state,
                        Math.max(0, row.getLong("lag_millis")),
                        row.getLong("changes"),
                        row.getLong("refreshed_keys"),
                        row.getLong("sweeps"),
                        row.getLong("repaired_rows"),
                        row.getString("swept_text"),
                        problem),
                sameSettings,
                row.getString("fingerprint"),
                checkpoint == null
                        ? null
                        : Json.read(
                                checkpoint,
                                new TypeReference<Checkpoint>() {},
                                "the checkpoint of view " + view.name()),
                row.getLong("asked"),
                row.getLong("answered"),
                // It goes into SQL, and applications may be able to write this row.
                Optional.ofNullable(row.getString("swept_to"))
                        .filter(PlainLiterals::isOne)
                        .orElse(null),
                Duration.ofSeconds(row.getLong("since_sweep")));
    }

    /** Begins a term. The caller holds the lock. */
    void beginTerm(DbConnection db) {
        if (read(db, "").isEmpty()) {
            db.update("CREATE TABLE IF NOT EXISTS " + table + """
                     (name VARCHAR(64) NOT NULL PRIMARY KEY, beat BIGINT NOT NULL DEFAULT 0, format_version INT NOT NULL,
                    term BIGINT NOT NULL DEFAULT 0, writes BIGINT NOT NULL DEFAULT 0, fingerprint VARCHAR(16) NOT NULL DEFAULT '',
                    settings VARCHAR(16), building BOOL NOT NULL DEFAULT TRUE, checkpoint MEDIUMTEXT, beat_at DATETIME(6), fresh_at DATETIME(6) NOT NULL,
                    seen_at DATETIME(6), asked BIGINT NOT NULL DEFAULT 0, sweeping BIGINT NOT NULL DEFAULT 0,
                    answered BIGINT NOT NULL DEFAULT 0, swept_to TEXT, stale_since DATETIME(6), sweep_stale_since DATETIME(6),
                    swept_at DATETIME(6), sweeps BIGINT NOT NULL DEFAULT 0, changes BIGINT NOT NULL DEFAULT 0,
                    refreshed_keys BIGINT NOT NULL DEFAULT 0, repaired_rows BIGINT NOT NULL DEFAULT 0, problem TEXT, sweep_problem TEXT)
                    ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin""");
            db.update(
                    "INSERT INTO " + table + " (name, format_version, fresh_at) VALUES (?, ?, " + NOW + ")",
                    view.name().name(),
                    FORMAT_VERSION);
        }
        term = db.transaction(() -> {
            db.update("UPDATE " + table + " SET term = term + 1, settings = '" + settingsHash + "', seen_at = " + NOW
                    + ofView);
            return db.number("SELECT term FROM " + table + ofView);
        });
    }

    private void set(DbConnection db, String assignments, @Nullable Object... arguments) {
        if (db.update("UPDATE " + table + " SET " + assignments + ofView + " AND term = " + term, arguments) == 0) {
            throw new ColdgateException("another gateway has taken over view " + view.name());
        }
    }

    /**
     * Throws if a later term has begun. Call this first in each transaction that writes to the view's table; it also
     * shows the binlog's reader whose writes they are.
     */
    void requireCurrentTerm(DbConnection db) {
        set(db, "writes = writes + 1");
    }

    void stillHere(DbConnection db) {
        set(db, "seen_at = " + NOW);
    }

    /** Ends the term, for a reason or because the gateway is stopping. */
    void endTerm(DbConnection db, @Nullable String problem) {
        db.update("UPDATE " + table + " SET seen_at = NULL, problem = ?" + ofView + " AND term = " + term, problem);
    }

    /**
     * Writes a heartbeat to the binlog. An event can be read before its commit is visible, but commits keep the
     * binlog's order. So once this returns, everything before the heartbeat is visible.
     */
    long heartbeat(DbConnection db) {
        return beat(db, ", beat_at = " + NOW);
    }

    /** A heartbeat that only marks a place in the binlog. It is not saved as a checkpoint, and does not count for the lag. */
    long extraHeartbeat(DbConnection db) {
        return beat(db, "");
    }

    private long beat(DbConnection db, String moreAssignments) {
        long beat = ThreadLocalRandom.current().nextLong();
        set(db, "beat = " + beat + moreAssignments);
        return beat;
    }

    /** The newest heartbeat that the connection's snapshot shows. */
    long lastHeartbeat(DbConnection db) {
        return db.number("SELECT beat FROM " + table + ofView);
    }

    /** Saves the checkpoint of the last heartbeat. */
    void save(DbConnection db, Checkpoint checkpoint, long changes, long keys) {
        set(
                db,
                "checkpoint = ?, fresh_at = beat_at, changes = changes + ?, refreshed_keys = refreshed_keys + ?, problem = NULL",
                Json.text(checkpoint),
                changes,
                keys);
    }

    /** Gives up the checkpoint and any sweep that is under way, and asks for a new one. */
    void startOver(DbConnection db, String fingerprint) {
        set(
                db,
                "fingerprint = ?, checkpoint = NULL, asked = asked + 1, sweeping = answered, swept_to = NULL,"
                        + " stale_since = COALESCE(sweep_stale_since, stale_since, fresh_at), sweep_stale_since = NULL",
                fingerprint);
    }

    void setBuilding(DbConnection db, boolean building) {
        set(db, "building = " + building);
    }

    /** Asks for a sweep, because of a change whose keys are not known. Until it has ended, the lag grows. */
    void markStale(DbConnection db) {
        set(db, "asked = asked + 1, stale_since = COALESCE(stale_since, fresh_at)");
    }

    /** Asks for a sweep, in any term. Returns the number of the request. */
    long requestSweep(DbConnection db) {
        return db.transaction(() -> {
            db.update("UPDATE " + table + " SET asked = asked + 1" + ofView);
            return db.number("SELECT asked FROM " + table + ofView);
        });
    }

    /** Does nothing if one is under way. */
    void beginSweep(DbConnection db) {
        db.update("UPDATE " + table
                + " SET sweeping = asked, swept_to = NULL, sweep_stale_since = stale_since, stale_since = NULL" + ofView
                + " AND term = " + term + " AND sweeping = answered");
    }

    /** @param bound null for the last chunk, which {@link #endSweep} follows */
    void swept(DbConnection db, @Nullable String bound, long repaired) {
        set(
                db,
                "swept_to = COALESCE(?, swept_to), repaired_rows = repaired_rows + ?, sweep_problem = NULL",
                bound,
                repaired);
    }

    void endSweep(DbConnection db) {
        set(
                db,
                "answered = sweeping, swept_to = NULL, sweep_stale_since = NULL, sweeps = sweeps + 1, building = FALSE, swept_at = "
                        + NOW);
    }

    void sweepFailed(DbConnection db, String problem) {
        set(db, "sweep_problem = ?", problem);
    }
}
