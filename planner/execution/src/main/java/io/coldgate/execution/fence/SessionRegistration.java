package io.coldgate.execution.fence;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.RelayedSessions;
import io.coldgate.core.mysql.ServerRun;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.PollResult;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.SessionQueries;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.StatementSummary;
import org.jspecify.annotations.Nullable;

/**
 * Registers a client's session, so that fences wait for it. It also checks that the cached catalog is valid for the
 * session: that it is of the same server, and that no fence has passed since it was read. This usually takes one query,
 * at the login.
 */
public final class SessionRegistration {
    private static final String MARK = "CONCAT('" + RelayedSessions.CLIENT + "', CONNECTION_ID())";

    private static final int PASSWORD_EXPIRED = 1820;

    private enum State {
        UNMARKED,
        /** Marked, but a fence may have passed before that. */
        DOUBTFUL,
        TRUSTED
    }

    private final CatalogCache catalogCache;
    private final ServerRun run;
    private final FencedSession session;
    private @Nullable SqlError expired;
    private State state = State.UNMARKED;

    public SessionRegistration(CatalogCache catalogCache, ServerRun run, FencedSession session) {
        this.catalogCache = catalogCache;
        this.run = run;
        this.session = session;
    }

    public boolean isMarked() {
        return state != State.UNMARKED;
    }

    /** Whether the session's statements may be routed by the latest snapshot. */
    public boolean isTrusted() {
        return state == State.TRUSTED;
    }

    /** The server has released the session's locks. */
    public void unmarked() {
        state = State.UNMARKED;
    }

    /** Lets the client's {@code RELEASE_ALL_LOCKS()} count its own locks alone. */
    public void releaseMark(Backend backend) {
        backend.query(RawSql.of("DO RELEASE_LOCK(" + MARK + ")")).close();
    }

    /** Returns false if the session is on another server, or another run of it. Never uses Coldgate's own account. */
    public boolean mark(Backend backend) {
        try {
            expired = null;
            return markOrFail(backend);
        } catch (SqlError e) {
            if (e.code() != PASSWORD_EXPIRED) {
                throw e;
            }
            expired = e;
            return true;
        }
    }

    private boolean markOrFail(Backend backend) {
        PollResult published = catalogCache.published();
        // The mark is taken before the token is tested. A fence that is raised after the mark waits for this session,
        // and an earlier one waits for the control connection that holds the token.
        String[] answer = SessionQueries.text(
                        backend,
                        RawSql.format(
                                "SELECT CAST(CONCAT(CONNECTION_ID(), ' ', IF(IF(IS_USED_LOCK(%s) = CONNECTION_ID(),"
                                        + " 1, GET_LOCK(%s, 0)), IS_USED_LOCK('%s') IS NOT NULL, 'x')) AS BINARY) LIMIT 1",
                                MARK, MARK, published.token()))
                .split(" ", -1);
        if (answer[1].equals("x")) {
            throw new ColdgateException("the server would not give this session the lock that marks it; connect again");
        }
        boolean trusted = answer[1].equals("1");
        if (!trusted) {
            if (!run.equals(runOf(backend))) {
                return false;
            }
            catalogCache.controlLost(published.token());
            trusted = SessionQueries.ddlCounters(backend)
                    .announcements()
                    .equals(published.counters().announcements());
        }
        session.setConnectionId(Long.parseLong(answer[0]));
        state = trusted ? State.TRUSTED : State.DOUBTFUL;
        return true;
    }

    /** Follows {@link #mark}. Throws if the statement needs the catalog to be read, and it cannot be. */
    public void requireTrust(StatementSummary statement) {
        // Until its password is changed the session cannot be marked, and the server lets it do little else.
        if (expired != null && (statement.rest() >= 0 || !statement.tables().isEmpty())) {
            throw expired;
        }
        if (state == State.DOUBTFUL) {
            catalogCache.refresh();
            state = State.TRUSTED;
        }
    }

    /** Identifies the server, and the run of it, that a client's session is connected to. */
    public static ServerRun runOf(Backend backend) {
        return new ServerRun(SessionQueries.text(backend, RawSql.of(ServerRun.QUERY)));
    }
}
