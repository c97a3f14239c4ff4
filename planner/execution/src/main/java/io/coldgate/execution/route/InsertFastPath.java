package io.coldgate.execution.route;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.LayoutRefCount;
import io.coldgate.execution.write.PlainInsertKeys;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the INSERTs whose keys are certainly in no archive file. Those can be relayed unchanged. */
final class InsertFastPath {
    /** A longer statement would hold up the event loop's other connections. */
    private static final int MAX_SCREENED_CHARS = 8 << 10;
    /** Beyond this many files the write path is faster, because it probes them in parallel. */
    private static final int MAX_FILES = 24;

    private final ReadContext readContext;
    private final SessionTracker session;
    private final List<LayoutRefCount> entered = new ArrayList<>();
    private @Nullable ArchiveHandle target;

    InsertFastPath(ReadContext readContext, SessionTracker session) {
        this.readContext = readContext;
        this.session = session;
    }

    /** Whether the statement may be relayed. If so, no job archives one of its keys until it has ended. */
    boolean clear(ClientRequest request, RoutingDecision decision) {
        release();
        SessionState state = session.knownState();
        ArchiveHandle archive =
                state == null || (EventLoopBudget.isHurried() && request.sql().length() > MAX_SCREENED_CHARS)
                        ? null
                        : onlyTarget(decision, state);
        if (state == null || archive == null) {
            return false;
        }
        try {
            target = isFresh(request, decision.catalog(), archive, state) ? archive : null;
        } catch (ColdgateException | SqlError e) {
            // The write path will run into the same error, and report it.
            target = null;
        } finally {
            if (target == null) {
                release();
            }
        }
        return target != null;
    }

    /** The archived table, if the statement only adds rows to it and can reach it in no other way. */
    private @Nullable ArchiveHandle onlyTarget(RoutingDecision decision, SessionState state) {
        StatementSummary summary = decision.summary();
        CatalogSnapshot catalog = decision.catalog();
        if (!summary.verb().equals("INSERT")
                || summary.rest() >= 0
                || summary.tables().size() != 1
                || !summary.watched().equals(summary.tables())
                || summary.has("SELECT")
                || summary.has("TABLE")
                || summary.has("UPDATE")
                || !readContext.uses(Optimisation.FRESH_INSERTS)
                || !summary.dialect().lexesAs(state.dialect())
                || !Objects.equals(decision.schema(), state.schema())
                || summary.assigned().contains("_rowid")
                || InterceptRules.isRewritten(summary, catalog, decision.schema(), session)) {
            return null;
        }
        TableName name = summary.tables().iterator().next().in(decision.schema());
        if (name == null || catalog.routine(name) != null) {
            return null;
        }
        for (CatalogSnapshot.WriteDependency dependency : catalog.writesTo(name)) {
            if (dependency.path().events().contains("INSERT")) {
                return null;
            }
        }
        return catalog.archived(name);
    }

    private boolean isFresh(ClientRequest request, CatalogSnapshot catalog, ArchiveHandle archive, SessionState state) {
        LiveTable live = archive.enterIfSteady(entered);
        if (live != null) {
            archive.requireFreshIds(live);
            archive.pendingFiles();
        }
        List<Filter> keys = live == null
                ? null
                : PlainInsertKeys.of(
                        readContext,
                        catalog,
                        live,
                        new Statement(request.sql(), state.dialect()),
                        state,
                        request.parameters() == null
                                ? null
                                : request.parameters().get(),
                        session.maybeForcedId());
        if (keys == null) {
            return false;
        }
        for (Filter key : keys) {
            List<ArchiveFile> files = archive.mayHold(key);
            if (files.size() > MAX_FILES || readContext.scanner().mayHold(archive.table(), files, key)) {
                return false;
            }
        }
        return true;
    }

    /** The statement has ended. Returns the table that it was cleared for, if it was. */
    @Nullable
    ArchiveHandle release() {
        ArchiveHandle cleared = target;
        target = null;
        entered.forEach(LayoutRefCount::leave);
        entered.clear();
        return cleared;
    }
}
