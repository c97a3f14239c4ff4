package io.coldgate.execution.fence;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.statement.RoutingDecision;
import org.jspecify.annotations.Nullable;

/** One client's session as fences see it: its id on the server, and the statement that it is running. */
public final class FencedSession {
    /** A statement from when it is routed until the server has answered it. Each run of one has its own instance. */
    public static final class Running {
        final String sql;
        public final RoutingDecision decision;

        private Running(String sql, RoutingDecision decision) {
            this.sql = sql;
            this.decision = decision;
        }
    }

    private volatile long connectionId;
    private volatile @Nullable Running running;

    /** 0 until the session is known to be on the keeper's server. */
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
     * Notes what a statement is routed by. The caller must then check that this is still the newest: the keeper publishes
     * what it has read before it looks here, so one of the two sees the other.
     */
    public void begin(String sql, RoutingDecision decision) {
        running = new Running(sql, decision);
    }

    /** The running statement will use nothing more of what it has known so far. */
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
}
