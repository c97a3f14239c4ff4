package io.coldgate.execution.fence;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One client's session as fences see it: its id on the server, and the statement that it is running. */
public final class FencedSession {
    /** A statement from when it is routed until the server has answered it. Each run of one has its own instance. */
    public static final class Running {
        final RawSql sql;
        public final RoutingDecision decision;

        private Running(RawSql sql, RoutingDecision decision) {
            this.sql = sql;
            this.decision = decision;
        }
    }

    /** A run of a statement that neither reads nor locks the guards of some archived tables that it uses. */
    static final class Unguarded {
        final List<ArchiveHandle> archives;

        private Unguarded(List<ArchiveHandle> archives) {
            this.archives = archives;
        }
    }

    private volatile long connectionId;
    private volatile @Nullable Running running;
    private volatile @Nullable Unguarded unguarded;

    /** 0 until the session has been registered on its server. */
    long connectionId() {
        return connectionId;
    }

    void setConnectionId(long id) {
        connectionId = id;
    }

    public @Nullable Running running() {
        return running;
    }

    /**
     * Records what a statement is routed by. The caller must then check that its snapshot is still the newest. A poll
     * publishes its snapshot before it reads this record, so at least one of the two sees the other.
     */
    public void begin(RawSql sql, RoutingDecision decision) {
        running = new Running(sql, decision);
    }

    /** Records that the running statement no longer relies on any snapshot before this one. */
    public void moveOn(CatalogSnapshot newer) {
        Running now = running;
        if (now != null) {
            RoutingDecision old = now.decision;
            begin(now.sql, new RoutingDecision(old.summary(), newer, old.schema(), old.learnsNames()));
        }
    }

    public void end() {
        running = null;
    }

    @Nullable
    Unguarded unguarded() {
        return unguarded;
    }

    /**
     * Makes the tables' next fences wait for the running statement. The caller must then check that the
     * pending files which it went by are still the newest. A poll that finds a fence drops those before it reads this
     * record, so at least one of the two sees the other.
     */
    public void beginUnguarded(List<ArchiveHandle> archives) {
        unguarded = new Unguarded(archives);
    }

    public void endUnguarded() {
        if (unguarded != null) {
            unguarded = null;
        }
    }
}
