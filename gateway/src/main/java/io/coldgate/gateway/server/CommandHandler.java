package io.coldgate.gateway.server;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.execution.route.CachedPlanRead;
import io.coldgate.execution.route.Confirmation;
import io.coldgate.execution.route.LastStatementStatus;
import io.coldgate.execution.route.Router;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.gateway.protocol.Capabilities;
import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.ExecutePacket;
import io.coldgate.gateway.protocol.LoginRequest;
import io.coldgate.gateway.protocol.PacketDecoder.Packet;
import io.coldgate.gateway.protocol.ResponseTracker;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.netty.buffer.Unpooled;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Dispatches each of one client's commands, and tracks those that change what later ones mean. */
final class CommandHandler {
    /** MariaDB's id for the statement prepared last. */
    private static final int LAST_PREPARED = -1;

    private final ClientConnection connection;
    private final PacketChannel client;
    private final PacketChannel server;
    private final LoginRelay login;
    private final Router router;
    private final StatementTimer timer;
    private final MemoryReservation.Hold kept;
    private final ResponseRelay responses;
    private final WorkerHandoff handoff;
    private final ProvisionalRelay provisional;
    private final Map<Integer, ClientStatement> statements = new HashMap<>();
    private int lastPrepared;
    private int capabilities;
    private boolean multiStatements;

    CommandHandler(
            ClientConnection connection,
            PacketChannel client,
            PacketChannel server,
            LoginRelay login,
            Router router,
            StatementTimer timer,
            MemoryReservation.Hold kept,
            ResponseRelay responses,
            WorkerHandoff handoff) {
        this.responses = responses;
        this.handoff = handoff;
        this.provisional = new ProvisionalRelay(client, router, responses, handoff);
        this.timer = timer;
        this.kept = kept;
        this.connection = connection;
        this.client = client;
        this.server = server;
        this.login = login;
        this.router = router;
    }

    boolean multiStatements() {
        return multiStatements;
    }

    void loggedIn(LoginRequest request) {
        if (capabilities == 0) {
            capabilities = request.capabilities();
            multiStatements = (capabilities & Capabilities.MULTI_STATEMENTS) != 0;
        }
        reset();
        router.schemaChosen(request.schema());
    }

    private void reset() {
        statements.values().forEach(ClientStatement::reset);
        statements.clear();
        kept.set(0);
        router.reset();
    }

    boolean hasCursor() {
        return statements.values().stream().anyMatch(statement -> statement.cursor() != null);
    }

    void dispatch(Packet packet) {
        byte[] payload = packet.payload();
        ClientStatement statement = payload.length < 5 ? null : statements.get(statementId(payload));
        if (packet.refusal() != null) {
            dropped(statement, payload, packet.refusal());
            return;
        }
        try {
            dispatch(statement, payload);
        } catch (SqlError e) {
            router.release();
            refuse(e);
        }
    }

    private void refuse(SqlError error) {
        router.diagnostics().failed(error);
        handoff.refuse(error);
    }

    /** As {@link WorkerHandoff#work}, so that SHOW ERRORS lists the error that it may end with. */
    private void work(WorkerHandoff.Work work) {
        handoff.work(session -> {
            try {
                return work.run(session);
            } catch (SqlError e) {
                router.diagnostics().failed(e);
                throw e;
            } catch (RuntimeException e) {
                router.diagnostics()
                        .failed(
                                e instanceof ColdgateException
                                        ? Refusal.FAILURE.of(e.getMessage())
                                        : Refusal.INTERNAL.of(e.getClass().getSimpleName()));
                throw e;
            }
        });
    }

    /** Answers a command that was too large to take, of which only the start is known. */
    private void dropped(@Nullable ClientStatement statement, byte[] start, SqlError refusal) {
        int command = WireFormat.kind(start);
        if (command == CommandCode.LONG_DATA) {
            if (statement != null) {
                statement.loseLongData(refusal);
            }
        } else if (command == CommandCode.EXECUTE && statement != null && statement.canBegin(start)) {
            statement.begin(start);
            refuseExecution(statement, refusal);
        } else {
            lastPrepared = command == CommandCode.PREPARE ? 0 : lastPrepared;
            refuse(refusal);
            if (command == CommandCode.EXECUTE && statement != null) {
                // The client will not send its types again.
                connection.closed();
            }
        }
    }

    private void refuseExecution(ClientStatement statement, SqlError refusal) {
        work(session -> {
            answered(statement, session);
            throw refusal;
        });
    }

    private void dispatch(@Nullable ClientStatement statement, byte[] payload) {
        int command = WireFormat.kind(payload);
        switch (command) {
            case CommandCode.QUERY -> query(payload);
            case CommandCode.PREPARE -> prepare(payload);
            case CommandCode.EXECUTE -> execute(statement, payload);
            case CommandCode.FETCH -> fetch(statement, payload);
            case CommandCode.LONG_DATA, CommandCode.RESET_STATEMENT, CommandCode.CLOSE_STATEMENT ->
                maintain(statement, payload);
            case CommandCode.INIT_DB ->
                relayThen(payload, () -> router.schemaChosen(text(payload).chars()));
            case CommandCode.SET_OPTION ->
                relayThen(payload, () -> multiStatements = payload.length > 1 && payload[1] == 0);
            case CommandCode.RESET_CONNECTION ->
                relayThen(payload, () -> {
                    reset();
                    router.locksReleased();
                });
            case CommandCode.CHANGE_USER ->
                connection.authenticate(() -> login.changeUser(payload, capabilities), WorkerHandoff.NOTHING);
            case CommandCode.BULK_EXECUTE -> throw Refusal.UNKNOWN_COMMAND.of();
            default -> relayThen(payload, WorkerHandoff.NOTHING);
        }
    }

    private int statementId(byte[] payload) {
        int id = Unpooled.wrappedBuffer(payload).getIntLE(1);
        return id == LAST_PREPARED ? lastPrepared : id;
    }

    private static RawSql text(byte[] payload) {
        return RawSql.fromBytes(payload, 1, payload.length - 1);
    }

    private void relayThen(byte[] payload, Runnable onSuccess) {
        responses.relay(payload, response -> {
            router.diagnostics().commanded(response.outcome());
            if (!response.failed()) {
                onSuccess.run();
            }
        });
    }

    private Consumer<ResponseTracker> ending(RoutingDecision decision, long killTarget) {
        return response -> {
            timer.end(TrafficMetrics.RELAY, !response.failed());
            router.diagnostics().relayed(decision, response.outcome());
            router.relayed(decision, !response.failed(), response.status());
            // The server has checked that this account may kill that session, which may be idle there.
            if (!response.failed()) {
                connection.kill(killTarget);
            }
        };
    }

    private void query(byte[] payload) {
        RawSql sql = text(payload);
        timer.begin(sql);
        RoutingDecision decision = router.screen(sql, connection.status());
        Confirmation confirmation = router.confirmation();
        if (decision == null) {
            answerQuery(payload, sql);
        } else if (confirmation == null) {
            relayQuery(payload, sql, decision);
        } else {
            provisional.relay(payload, confirmation, ending(decision, -1), () -> answerQuery(payload, sql));
        }
    }

    private void relayQuery(byte[] payload, RawSql sql, RoutingDecision decision) {
        responses.relay(payload, ending(decision, router.killTarget(sql, decision, connection.status())));
    }

    private void answerQuery(byte[] payload, RawSql sql) {
        ClientRequest request = ClientRequest.of(sql);
        tryOnEventLoop(
                request,
                false,
                () -> work(session -> answer(
                        request,
                        session,
                        new ClientResult(client, session, false, null),
                        decision -> relayQuery(payload, sql, decision))));
    }

    /**
     * Answers on the event loop if the request is a small look-up and all that it needs is cached. Otherwise runs
     * {@code onWorker}.
     */
    private void tryOnEventLoop(ClientRequest request, boolean binary, Runnable onWorker) {
        BorrowedSession session = handoff.withoutWaiting();
        CachedPlanRead read = router.quickRead(request, session);
        if (read == null) {
            onWorker.run();
            return;
        }
        client.answer();
        responses.ask(read.query(), answer -> {
            session.answered(answer);
            Runnable next = handoff.attempt(
                    unused -> {
                        ClientResult result = new ClientResult(client, session, binary, null);
                        if (!read.answerQuickly(result)) {
                            return onWorker;
                        }
                        timer.end(router.last().path(), true);
                        result.finish();
                        return WorkerHandoff.NOTHING;
                    },
                    session);
            if (next.equals(WorkerHandoff.NOTHING)) {
                router.release();
            } else {
                next.run();
            }
        });
        read.readAhead();
    }

    @SuppressWarnings("ReferenceEquality")
    private Runnable answer(
            ClientRequest request, BorrowedSession session, ClientResult result, Consumer<RoutingDecision> relay) {
        LastStatementStatus before = router.last();
        RoutingDecision decision = router.answer(request, router.diagnostics().following(session), result);
        if (decision != null) {
            return () -> relay.accept(decision);
        }
        LastStatementStatus last = router.last();
        timer.end(
                last == before || last.path().equals(TrafficMetrics.RELAY) ? TrafficMetrics.OTHER : last.path(), true);
        result.finish();
        return WorkerHandoff.NOTHING;
    }

    private void prepare(byte[] payload) {
        RawSql sql = text(payload);
        lastPrepared = 0;
        RoutingDecision decision = router.screenForPrepare(sql, connection.status());
        if (decision != null) {
            kept.add(ClientStatement.heapBytes(sql, decision));
            relayPrepare(payload, sql, decision);
        } else {
            work(session -> {
                Router.Preparation preparation =
                        router.prepare(sql, router.diagnostics().following(session));
                kept.add(ClientStatement.heapBytes(sql, preparation.decision()));
                return () -> relayPrepare(
                        WireFormat.command(CommandCode.PREPARE, preparation.sql()), sql, preparation.decision());
            });
        }
    }

    private void relayPrepare(byte[] sent, RawSql sql, RoutingDecision decision) {
        responses.relay(sent, response -> {
            router.diagnostics().prepared(decision, response.outcome());
            if (response.failed()) {
                kept.add(-ClientStatement.heapBytes(sql, decision));
            } else {
                lastPrepared = response.statementId();
                statements.put(
                        lastPrepared,
                        new ClientStatement(lastPrepared, sql, response.parameterCount(), decision, kept));
            }
        });
    }

    private void execute(@Nullable ClientStatement statement, byte[] payload) {
        if (statement == null) {
            // The id could be that of a statement made with SQL's PREPARE, which must not run unseen.
            throw Refusal.UNKNOWN_STATEMENT.of();
        }
        timer.begin(statement.sql());
        if (!statement.canBegin(payload)) {
            refuseExecution(statement, Refusal.WRONG_ARGUMENTS.of("mysqld_stmt_execute"));
            return;
        }
        ExecutePacket execute = statement.begin(payload);
        SqlError lost = statement.lostLongData();
        if (lost != null) {
            refuseExecution(statement, lost);
            return;
        }
        RoutingDecision decision = statement.screen(router, execute, connection.status());
        Confirmation confirmation = router.confirmation();
        if (decision == null) {
            answerExecution(statement, execute);
        } else if (confirmation == null) {
            relayExecution(statement, execute, decision);
        } else {
            provisional.relay(
                    statement.forServer(execute),
                    confirmation,
                    ending(decision, -1),
                    () -> answerExecution(statement, execute));
        }
    }

    private void relayExecution(ClientStatement statement, ExecutePacket execute, RoutingDecision decision) {
        responses.relay(statement.forServer(execute), ending(decision, -1));
    }

    private void answerExecution(ClientStatement statement, ExecutePacket execute) {
        Runnable onWorker = () -> executeOnWorker(statement, execute);
        if (execute.wantsCursor() || statement.hasLongData()) {
            onWorker.run();
        } else {
            tryOnEventLoop(statement.request(execute), true, onWorker);
        }
    }

    private void executeOnWorker(ClientStatement statement, ExecutePacket execute) {
        work(session -> {
            Runnable next;
            try {
                next = answer(
                        statement.request(execute),
                        session,
                        new ClientResult(client, session, true, execute.wantsCursor() ? statement.openCursor() : null),
                        decision -> relayExecution(statement, execute, decision));
            } catch (SqlError | ColdgateException e) {
                statement.closeCursor();
                answered(statement, session);
                throw e;
            }
            if (next.equals(WorkerHandoff.NOTHING)) {
                answered(statement, session);
            } else {
                statement.closeCursor();
            }
            return next;
        });
    }

    private void answered(ClientStatement statement, BorrowedSession session) {
        if (statement.hasLongData()) {
            router.diagnostics().afterOwnCommand();
        }
        statement.answered(session);
    }

    private void fetch(@Nullable ClientStatement statement, byte[] payload) {
        Cursor cursor = statement == null || payload.length < 9 ? null : statement.cursor();
        if (statement == null || cursor == null) {
            relayThen(payload, WorkerHandoff.NOTHING);
            return;
        }
        work(session -> {
            if (!cursor.fetch(
                    Unpooled.wrappedBuffer(payload).getUnsignedIntLE(5), client, session.status(), session.memory())) {
                statement.closeCursor();
            }
            return WorkerHandoff.NOTHING;
        });
    }

    private void maintain(@Nullable ClientStatement statement, byte[] payload) {
        int command = WireFormat.kind(payload);
        if (statement != null && command == CommandCode.LONG_DATA) {
            statement.addLongData(payload);
        } else if (statement != null && command == CommandCode.CLOSE_STATEMENT) {
            statement.close();
            statements.remove(statementId(payload));
        } else if (statement != null) {
            statement.reset();
        }
        if (command == CommandCode.RESET_STATEMENT) {
            relayThen(payload, WorkerHandoff.NOTHING);
        } else {
            server.write(0, payload);
        }
    }

    void close() {
        statements.values().forEach(ClientStatement::reset);
        router.close();
    }
}
