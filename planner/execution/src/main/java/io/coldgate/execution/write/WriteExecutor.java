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
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

    private final ReadContext reading;
    private final StatementContext execution;
    private final CatalogSnapshot knowledge;
    private final Statement sql;
    private final StatementTransaction enclosure;

    private final List<ReadSet> missed = new ArrayList<>();
    private Edits edits;
    private @Nullable Completion completion;
    private boolean returnsRows;

    /**
     * What the session must remember.
     *
     * @param archives the tables whose rows the transaction may have changed
     */
    public record Outcome(Set<ArchiveHandle> archives) {}

    public WriteExecutor(ReadContext reading, StatementContext execution, CatalogSnapshot knowledge, Statement sql) {
        this.reading = reading;
        this.execution = execution;
        this.knowledge = knowledge;
        this.sql = sql;
        this.edits = new Edits(sql);
        this.enclosure = new StatementTransaction(execution);
    }

    /**
     * Null, having sent nothing, if the statement turns out to need nothing of the gateway.
     *
     * @param typed raw: what MySQL checks when the statement is refused
     * @param asSent runs the client's own statement
     */
    public @Nullable Outcome run(String typed, Supplier<Reply> asSent, boolean maybeForcedId, ResultSink client) {
        try {
            for (int runs = 1; ; runs++) {
                WriteStatement outline;
                ThawCoordinator reaching;
                try {
                    outline = WriteStatement.of(sql);
                    reaching = reachWithRetries(outline, maybeForcedId);
                } catch (SqlError e) {
                    throw e.fatal() ? e : explained(e, typed);
                }
                if (!enclosure.isOpen() && !edits.touch(sql.all())) {
                    return null;
                }
                if (enclosure.isOwn()) {
                    requireNoTransactionState(reaching);
                }
                if (outline.kind() == WriteStatement.Kind.CREATE) {
                    reaching.orphans().requireNone();
                }
                Outcome outcome = execute(outline, reaching, asSent, client) ? finish(outline, reaching, client) : null;
                if (outcome != null) {
                    return outcome;
                }
                if (returnsRows || runs == MAX_RUNS || !reaching.canRepeat() || !enclosure.rollBack()) {
                    throw Refusal.UNSTABLE.of(
                            reaching.archives().iterator().next().name());
                }
            }
        } catch (RuntimeException e) {
            enclosure.rollBack();
            throw e;
        }
    }

    /**
     * A transaction of the gateway's own starts again if it turns out to need a higher level, or after a deadlock, which
     * transactions that wait for one thaw meet if it is rolled back.
     */
    private ThawCoordinator reachWithRetries(WriteStatement outline, boolean maybeForcedId) {
        for (int attempt = 1; ; attempt++) {
            try {
                return reach(outline, maybeForcedId);
            } catch (SqlError e) {
                boolean curable = e.code() == DEADLOCK || (e.code() == NOT_SUPPORTED && enclosure.openedTooLow());
                if (!curable || !enclosure.isOwn() || attempt == MAX_ATTEMPTS) {
                    throw e;
                }
                enclosure.rollBack();
                Threads.sleep(Duration.ofMillis(
                        java.util.concurrent.ThreadLocalRandom.current().nextInt(2 * attempt)));
            }
        }
    }

    private ThawCoordinator reach(WriteStatement outline, boolean maybeForcedId) {
        boolean forcedId = maybeForcedId
                && execution.rows("SELECT CAST(@@insert_id AS BINARY) LIMIT 1").get(0)[0][0] != '0';
        edits = new Edits(sql);
        ThawCoordinator reaching =
                new ThawCoordinator(reading, execution, knowledge, outline, enclosure, edits, forcedId);
        boolean impatient = outline.kind() == WriteStatement.Kind.LOCKING_READ && sql.has(sql.all(), Set.of("NOWAIT"));
        try (StatementContext waiting = execution.nested()) {
            if (impatient) {
                waiting.overrides().setAll(Map.of("innodb_lock_wait_timeout", "1"));
            }
            reaching.run(missed);
        } catch (SqlError e) {
            throw impatient
                            && e.code() == LOCK_WAIT_TIMEOUT
                            && !sql.dialect().version().mariaDb()
                    ? Refusal.NOWAIT.of()
                    : e;
        }
        for (ArchiveHandle archive : reaching.readInSnapshot()) {
            if (!enclosure.isOwn()
                    && !new SupersededRows(reading, execution, archive).unseen().isEmpty()) {
                throw Refusal.UNSTABLE.of(archive.name());
            }
        }
        return reaching;
    }

    /** A lone statement would see the transaction that the gateway has put around it. */
    private void requireNoTransactionState(ThawCoordinator reaching) {
        TransactionStateReaders readers = knowledge.transactionStateReaders();
        for (int i = 0; i < sql.all().to(); i++) {
            Token token = sql.get(i);
            if (token.kind() == Token.Kind.VARIABLE
                    && TransactionStateReaders.VARIABLE.matcher(token.text()).matches()) {
                throw Refusal.SYNTAX.of(token.text());
            }
            requireNone(token.isName() ? readers.behind(sql.name(i)) : null);
        }
        reaching.events()
                .forEach((table, events) -> events.forEach(event -> requireNone(readers.firedBy(table, event))));
    }

    private static void requireNone(@Nullable StoredProgram reader) {
        if (reader != null) {
            throw Refusal.TRANSACTION_STATE.of(reader);
        }
    }

    /** Where the statement is simply wrong, or not allowed, the client gets the server's own error. */
    private SqlError explained(SqlError error, String typed) {
        try {
            execution.describe(typed);
        } catch (SqlError own) {
            return own;
        }
        return error.denied()
                ? Refusal.THAW_GRANT.of(error.getMessage())
                : error.code() == NOT_LOCKED ? Refusal.THAW_LOCKED.of() : error;
    }

    /** Returns false if the statement has stopped itself at a hot row that came after the thaw. */
    private boolean execute(
            WriteStatement outline, ThawCoordinator reaching, Supplier<Reply> asSent, ResultSink client) {
        try {
            holdingGuards(
                    outline.kind() == WriteStatement.Kind.CREATE ? reaching.archives() : Set.of(),
                    () -> send(asSent, client));
            return true;
        } catch (SqlError e) {
            if (!SqlAssertion.STALE.caused(e) || reaching.archives().isEmpty()) {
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
        try (DbConnection db = reading.shard().server().connect()) {
            db.update("START TRANSACTION");
            archives.forEach(archive -> new GuardCatalog(db, archive.table()).share());
            work.run();
        }
    }

    /** Passes rows on as they come, and keeps the end back. */
    private void send(Supplier<Reply> asSent, ResultSink client) {
        execution.checkWanted();
        try (Reply reply = edits.touch(sql.all()) ? execution.answer(edits.render(sql.all())) : asSent.get()) {
            returnsRows = !reply.columns().isEmpty();
            reply.forwardTo(new ResultSink.Forwarding(client) {
                @Override
                public void end(Completion ended) {
                    completion = ended;
                }
            });
        }
    }

    /** Null, with the statement still to be undone, if it may have lacked an archived row. */
    private @Nullable Outcome finish(WriteStatement outline, ThawCoordinator reaching, ResultSink client) {
        Completion ended = requireNonNull(completion);

        if (!reaching.stillComplete(missed)) {
            return null;
        }
        // On its own, a locking read holds nothing afterwards, so its rows can stay archived.
        if (outline.kind() == WriteStatement.Kind.LOCKING_READ && enclosure.isOwn() && !reaching.hasEffects()) {
            enclosure.rollBack();
        } else {
            reaching.orphans().requireNone();
            enclosure.commit();
        }
        client.end(ended.inTransactionOf(execution.backend().status()));
        return new Outcome(reaching.archives());
    }
}
