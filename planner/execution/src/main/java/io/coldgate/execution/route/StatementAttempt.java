package io.coldgate.execution.route;

import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.function.BuiltinRewriter;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.HeldTableLocks;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.StatementSummary;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/**
 * One attempt at a statement on a worker, which keeps DDL from changing its tables under it.
 *
 * <p>An ALTER may run for hours, and nothing that a session reads shows the moment when it commits. So while one runs,
 * a statement first takes the table's metadata lock, which keeps the ALTER from committing. Only then does it read the
 * table's definition.
 */
final class StatementAttempt implements AutoCloseable {

    /** These need no rows, or commit first and so would let go of the lock. */
    private static final Set<String> HOLD_NOTHING = Keywords.of(
            "CREATE ALTER DROP RENAME TRUNCATE LOCK UNLOCK SHOW PREPARE GRANT REVOKE FLUSH OPTIMIZE ANALYZE CHECK");

    private final Backend backend;
    private final HeldTableLocks claims;
    private boolean ownTransaction;

    private StatementAttempt(Backend backend) {
        this.backend = backend;
        this.claims = HeldTableLocks.open(backend::checkWanted);
    }

    /** Runs the work, which returns whether it has answered the statement. */
    static boolean run(
            RoutingDecision decision,
            Backend backend,
            ResultSink client,
            BiPredicate<StatementAttempt, ResultSink> work) {
        backend.memory().begin(decision.summary().nesting());
        try (MemoryReservation.Hold parsed = backend.memory().hold();
                StatementAttempt attempt = new StatementAttempt(backend)) {
            parsed.set(decision.summary().parsedBytes());

            attempt.holdChangingTables(decision);
            return attempt.committing(client, work);
        }
    }

    /** Locks the statement's tables that are being altered. For an EXECUTE, call it again with what that runs. */
    void holdChangingTables(RoutingDecision decision) {
        CatalogSnapshot catalog = decision.catalog();
        StatementSummary summary = decision.summary();
        for (ArchiveHandle archive : catalog.archived()) {
            DdlIntent intent = archive.table().intent();
            if (intent != null && intent.kind() == DdlIntent.Kind.ALTER && mayRead(decision, archive)) {
                if (!ownTransaction
                        && (backend.status() & (Completion.AUTOCOMMIT | Completion.IN_TRANSACTION))
                                == Completion.AUTOCOMMIT) {
                    if (catalog.transactionStateReaders().mayBeReadBy(summary)) {
                        // The statement would see the gateway's transaction. Without the lock, it waits for the ALTER.
                        return;
                    }
                    // START TRANSACTION would end a LOCK TABLES.
                    backend.query(RawSql.of("SET autocommit = 0")).close();
                    ownTransaction = true;
                }
                // A write that asked for a read lock first would deadlock with a waiting ALTER.
                RawSql probe = summary.dialect()
                        .encode("SELECT 1 FROM " + archive.name().sql() + " LIMIT 0");
                if ((summary.writes() && succeeds(probe.concat(" FOR UPDATE"))) || succeeds(probe)) {
                    claims.noteMetadataLock(archive.name());
                }
            }
        }
    }

    private static boolean mayRead(RoutingDecision decision, ArchiveHandle archive) {
        StatementSummary summary = decision.summary();
        CatalogSnapshot catalog = decision.catalog();
        return !HOLD_NOTHING.contains(summary.verb())
                && (BuiltinRewriter.isUsedBy(summary)
                        || summary.watched().stream()
                                .flatMap(name -> Stream.ofNullable(name.in(decision.schema())))
                                .anyMatch(name -> archive.equals(catalog.archived(name))
                                        || catalog.view(name) != null
                                        || catalog.writesTo(name).stream()
                                                .anyMatch(
                                                        reach -> reach.archive().equals(archive))));
    }

    private boolean succeeds(RawSql sql) {
        try {
            backend.query(sql).close();
            return true;
        } catch (SqlError e) {
            if (e.fatal()) {
                throw e;
            }
            return false;
        }
    }

    /**
     * In a transaction of the gateway's, holds back the end of the result until the commit, and gives it the status flags
     * of the client's own autocommit.
     */
    private boolean committing(ResultSink client, BiPredicate<StatementAttempt, ResultSink> work) {
        List<Completion> ends = new ArrayList<>();
        boolean answered = work.test(this, new ResultSink.Forwarding(client) {
            @Override
            public void end(Completion completion) {
                if (ownTransaction) {
                    ends.add(completion);
                } else {
                    super.end(completion);
                }
            }
        });
        if (ownTransaction) {
            backend.query(RawSql.of("SET autocommit = 1")).close();
            ownTransaction = false;
            ends.forEach(end -> client.end(end.inTransactionOf(backend.status())));
        }
        return answered;
    }

    @Override
    public void close() {
        claims.close();
        if (ownTransaction) {
            try {
                backend.query(RawSql.of("ROLLBACK AND NO CHAIN NO RELEASE")).close();
                backend.query(RawSql.of("SET autocommit = 1")).close();
            } catch (SqlError e) {
                backend.abort();
            }
        }
    }
}
