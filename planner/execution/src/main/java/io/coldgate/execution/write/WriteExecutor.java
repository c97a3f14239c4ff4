package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.SqlAssertion;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.catalog.TransactionStateReaders;
import io.coldgate.plan.prune.ReadSet;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Answers a write or locking read: thaws the archived rows that it reaches, and has MySQL run it as it was sent. */
public final class WriteExecutor {
    private static final int NOT_LOCKED = 1100;
    private static final int LOCK_WAIT_TIMEOUT = 1205;
    private static final int DEADLOCK = 1213;
    private static final int NOT_SUPPORTED = 1235;
    private static final int MAX_ATTEMPTS = 30;
    private static final int MAX_RUNS = 10;

    private final ReadContext readContext;
    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final Statement sql;
    private final StatementTransaction transaction;

    private final List<ReadSet> missed = new ArrayList<>();
    private Edits edits;
    private @Nullable Completion completion;
    private boolean returnsRows;

    /**
     * What the session must remember.
     *
     * @param archives the tables whose rows the transaction may have changed
     */
    public record CompletedWrite(Set<ArchiveHandle> archives) {}

    public WriteExecutor(ReadContext readContext, StatementContext context, CatalogSnapshot catalog, Statement sql) {
        this.readContext = readContext;
        this.context = context;
        this.catalog = catalog;
        this.sql = sql;
        this.edits = new Edits(sql);
        this.transaction = new StatementTransaction(context);
    }

    /**
     * Null, having sent nothing, if the statement turns out to need nothing of the gateway.
     *
     * @param typed the client's text. Before a refusal, MySQL checks it for an error of its own.
     * @param asSent runs the client's own statement
     */
    public @Nullable CompletedWrite run(
            RawSql typed, Supplier<Reply> asSent, boolean maybeForcedId, ResultSink client) {
        try {
            for (int runs = 1; ; runs++) {
                WriteStatement write;
                ThawCoordinator coordinator;
                try {
                    write = WriteStatement.of(sql);
                    coordinator = thawWithRetries(write, maybeForcedId);
                } catch (SqlError e) {
                    throw e.fatal() ? e : explained(e, typed);
                }
                if (!transaction.isOpen() && edits.isEmpty()) {
                    return null;
                }
                if (transaction.isOwn()) {
                    requireNoTransactionState(coordinator);
                }
                if (write.kind() == WriteStatement.Kind.CREATE) {
                    coordinator.orphans().requireNone();
                }
                CompletedWrite outcome =
                        execute(write, coordinator, asSent, client) ? finish(write, coordinator, client) : null;
                if (outcome != null) {
                    return outcome;
                }
                if (returnsRows || runs == MAX_RUNS || !coordinator.canRepeat() || !transaction.rollBack()) {
                    throw Refusal.UNSTABLE.of(
                            coordinator.archives().iterator().next().name());
                }
            }
        } catch (RuntimeException e) {
            transaction.rollBack();
            throw e;
        }
    }

    /**
     * Starts the gateway's own transaction again if it turns out to need a higher isolation level, or after a deadlock.
     * Transactions that wait for the same thaw can deadlock when that thaw is rolled back.
     */
    private ThawCoordinator thawWithRetries(WriteStatement write, boolean maybeForcedId) {
        for (int attempt = 1; ; attempt++) {
            try {
                return thaw(write, maybeForcedId);
            } catch (SqlError e) {
                boolean curable = e.code() == DEADLOCK || (e.code() == NOT_SUPPORTED && transaction.openedTooLow());
                if (!curable || !transaction.isOwn() || attempt == MAX_ATTEMPTS) {
                    throw e;
                }
                transaction.rollBack();
                Threads.sleep(Duration.ofMillis(ThreadLocalRandom.current().nextInt(2 * attempt)));
            }
        }
    }

    private ThawCoordinator thaw(WriteStatement write, boolean maybeForcedId) {
        boolean forcedId = maybeForcedId
                && context.rows(RawSql.of("SELECT CAST(@@insert_id AS BINARY) LIMIT 1"))
                                .get(0)[0][0]
                        != '0';
        edits = new Edits(sql);
        ThawCoordinator coordinator =
                new ThawCoordinator(readContext, context, catalog, write, transaction, edits, forcedId);
        boolean noWait = write.locksWith("NOWAIT");
        try (StatementContext waiting = context.nested()) {
            if (noWait) {
                waiting.overrides().setAll(Map.of("innodb_lock_wait_timeout", "1"));
            }
            coordinator.run(missed);
        } catch (SqlError e) {
            throw noWait
                            && e.code() == LOCK_WAIT_TIMEOUT
                            && !sql.dialect().version().mariaDb()
                    ? Refusal.NOWAIT.of()
                    : e;
        }
        for (ArchiveHandle archive : coordinator.readInSnapshot()) {
            if (!transaction.isOwn()
                    && !new SupersededRows(readContext, context, archive)
                            .unseen()
                            .isEmpty()) {
                throw Refusal.UNSTABLE.of(archive.name());
            }
        }
        return coordinator;
    }

    /** A lone statement would see the transaction that the gateway has put around it. */
    private void requireNoTransactionState(ThawCoordinator coordinator) {
        TransactionStateReaders readers = catalog.transactionStateReaders();
        for (Node node : sql.root().all(Node.class)) {
            if (node instanceof Variable variable && TransactionStateReaders.isTransactionState(variable)) {
                throw Refusal.SYNTAX.of(sql.dialect().decode(sql.text(variable)));
            } else if (node instanceof Identifier table) {
                requireNone(readers.behind(table.name()));
            } else if (node instanceof Call call) {
                requireNone(readers.behind(call.name()));
            }
        }
        coordinator
                .events()
                .forEach((table, events) -> events.forEach(event -> requireNone(readers.firedBy(table, event))));
    }

    private static void requireNone(@Nullable StoredProgram reader) {
        if (reader != null) {
            throw Refusal.TRANSACTION_STATE.of(reader);
        }
    }

    /** Where the statement is simply wrong, or not allowed, the client gets the server's own error. */
    private SqlError explained(SqlError error, RawSql typed) {
        try {
            context.describe(typed);
        } catch (SqlError own) {
            return own;
        }
        return error.denied()
                ? Refusal.THAW_GRANT.of(error.getMessage())
                : error.code() == NOT_LOCKED ? Refusal.THAW_LOCKED.of() : error;
    }

    /** Returns false if the statement has stopped itself at a hot row that came after the thaw. */
    private boolean execute(
            WriteStatement write, ThawCoordinator coordinator, Supplier<Reply> asSent, ResultSink client) {
        try {
            holdingGuards(
                    write.kind() == WriteStatement.Kind.CREATE ? coordinator.archives() : Set.of(),
                    () -> send(asSent, client));
            return true;
        } catch (SqlError e) {
            if (!SqlAssertion.STALE.caused(e) || coordinator.archives().isEmpty()) {
                throw e;
            }
            return false;
        }
    }

    /** CREATE TABLE commits before it reads, which would let a purge in. */
    private void holdingGuards(Set<ArchiveHandle> archives, Runnable work) {
        if (archives.isEmpty()) {
            work.run();
            return;
        }
        try (DbConnection db = readContext.shard().server().connect()) {
            db.update("START TRANSACTION");
            archives.forEach(archive -> new GuardCatalog(db, archive.table()).share());
            work.run();
        }
    }

    /** Passes rows on as they come. The closing packet is held back until the statement is known to stand. */
    private void send(Supplier<Reply> asSent, ResultSink client) {
        context.checkWanted();
        try (Reply reply = edits.isEmpty() ? asSent.get() : context.answer(edits.render())) {
            returnsRows = !reply.columns().isEmpty();
            reply.forwardTo(new ResultSink.Forwarding(client) {
                @Override
                public void end(Completion ended) {
                    completion = ended;
                }
            });
        }
    }

    /** Returns null if the statement may have needed a row that was not thawed. The caller must then undo it. */
    private @Nullable CompletedWrite finish(WriteStatement write, ThawCoordinator coordinator, ResultSink client) {
        Completion ended = requireNonNull(completion);

        if (!coordinator.stillComplete(missed)) {
            return null;
        }
        // On its own, a locking read holds nothing afterwards, so its rows can stay archived.
        if (write.kind() == WriteStatement.Kind.LOCKING_READ && transaction.isOwn() && !coordinator.hasEffects()) {
            transaction.rollBack();
        } else {
            coordinator.orphans().requireNone();
            transaction.commit();
        }
        client.end(ended.inTransactionOf(context.backend().status()));
        return new CompletedWrite(coordinator.archives());
    }
}
