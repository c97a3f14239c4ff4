package io.coldgate.execution.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.Placeholders;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One client statement while the gateway answers it: its session, its parameters, and what it has cost. */
public final class StatementContext implements SessionProbe, AutoCloseable {

    private final Backend backend;
    private final SessionState state;
    private final @Nullable List<Parameter> parameters;
    private final boolean maybeUncommitted;
    private final Map<Long, RowIdSet> superseded = new HashMap<>();
    private SessionOverrides overrides;
    private @Nullable UsingArguments using;
    private ScanStats stats;
    private boolean maybeUnrepeatable;
    private boolean maybeLockedTables;
    private TemporaryTables temporaryTables = new TemporaryTables();
    private Map<Long, Long> epochsBeforeTransaction = Map.of();
    private final Map<Long, DbConnection> holds = new HashMap<>();
    private final List<String> warnings = new ArrayList<>();
    private long startNanos = System.nanoTime();

    /**
     * @param parameters null for a statement of the text protocol
     * @param maybeUncommitted whether the transaction may be at READ UNCOMMITTED
     */
    public StatementContext(
            Backend backend, SessionState state, @Nullable List<Parameter> parameters, boolean maybeUncommitted) {
        this.backend = backend;
        this.state = state;
        this.parameters = parameters;
        this.maybeUncommitted = maybeUncommitted;
        this.overrides = new SessionOverrides(backend);
        this.stats = new ScanStats(backend.cost());
    }

    public SessionOverrides overrides() {
        return overrides;
    }

    public Backend backend() {
        return backend;
    }

    public MemoryReservation memory() {
        return backend.memory();
    }

    @Override
    public SessionState state() {
        return state;
    }

    public Dialect dialect() {
        return state.dialect();
    }

    public ScanStats stats() {
        return stats;
    }

    /** Stops adding to the command's cost, for speculative work whose result may be dropped. */
    public void countApart() {
        stats = new ScanStats();
    }

    /** The gateway's own warnings about the statement, to be added to. */
    public List<String> warnings() {
        return warnings;
    }

    public boolean binary() {
        return parameters != null;
    }

    public boolean maybeUncommitted() {
        return maybeUncommitted;
    }

    /** Whether the transaction may be below REPEATABLE READ. */
    public boolean maybeUnrepeatable() {
        return maybeUnrepeatable || maybeUncommitted || state.isolation().startsWith("READ");
    }

    /** Says that the transaction's level may be lower than the session's. */
    public void doubtIsolation() {
        maybeUnrepeatable = true;
    }

    /** Whether LOCK TABLES may be in force. */
    public boolean maybeLockedTables() {
        return maybeLockedTables;
    }

    public void setMaybeLockedTables(boolean value) {
        maybeLockedTables = value;
    }

    /** An epoch that an archived table had reached before the session's transaction began. */
    public long epochBeforeTransaction(long tableId) {
        return epochsBeforeTransaction.getOrDefault(tableId, 0L);
    }

    public void setEpochsBeforeTransaction(Map<Long, Long> byTableId) {
        epochsBeforeTransaction = byTableId;
    }

    /** Whether each statement is a transaction of its own. An error leaves this in doubt until the next reply. */
    public boolean autocommits() {
        return (backend.status() & (Completion.IN_TRANSACTION | Completion.AUTOCOMMIT)) == Completion.AUTOCOMMIT;
    }

    /** A part of this statement whose settings and variables end when it is closed. */
    public StatementContext nested() {
        StatementContext part = new StatementContext(backend, state, parameters, maybeUncommitted);
        part.stats = stats;
        part.using = using;
        part.maybeLockedTables = maybeLockedTables;
        part.temporaryTables = temporaryTables;
        part.startNanos = startNanos;
        part.overrides = overrides.nested();
        return part;
    }

    /** Runs the client's statement as it was sent. */
    public Reply runAsSent(RawSql typed) {
        return parameters == null ? backend.query(typed) : backend.execute(typed, parameters);
    }

    /** Keeps a connection of Coldgate's own, and so its locks on a table, until the statement has been answered. */
    public void hold(long tableId, Supplier<DbConnection> locker) {
        holds.computeIfAbsent(tableId, unused -> locker.get());
    }

    public boolean inTransaction() {
        return (backend.status() & Completion.IN_TRANSACTION) != 0;
    }

    /** Archived rows of a table that this transaction's snapshot still shows, though it has changed them since. */
    public RowIdSet superseded(long tableId) {
        return superseded.getOrDefault(tableId, RowIdSet.EMPTY);
    }

    public void setSuperseded(long tableId, RowIdSet rows) {
        superseded.put(tableId, rows);
    }

    /** Gives the placeholders of a text statement their values. */
    public void setUsing(UsingArguments arguments) {
        using = arguments;
    }

    @Override
    public @Nullable Parameter parameter(int index) {
        if (using != null) {
            return using.value(index);
        }
        return parameters == null || index >= parameters.size() ? null : parameters.get(index);
    }

    /** Throws if the statement was killed or has passed the session's time limit. */
    public void checkWanted() {
        backend.checkWanted();
        if (state.timeoutMillis() > 0
                && TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos) > state.timeoutMillis()) {
            throw (dialect().version().mariaDb() ? Refusal.STATEMENT_TIME : Refusal.EXECUTION_TIME).of();
        }
    }

    /** Runs SQL with numbered parameters over the client's protocol. */
    public Reply run(RawSql sql) {
        return exchange(sql).get();
    }

    /** As {@link #run}, for the client's statement in its rewritten form. */
    public Reply answer(RawSql sql) {
        return backend.answer(exchange(sql));
    }

    /** Does all that must come before the one exchange that runs the SQL. */
    private Supplier<Reply> exchange(RawSql sql) {
        checkWanted();
        if (using != null || parameters == null) {
            RawSql text = using == null ? sql : using.prepare(sql, dialect(), backend, overrides);
            return () -> backend.query(text);
        }
        List<Parameter> used = new ArrayList<>();
        RawSql plain = Placeholders.unnumbered(sql, dialect(), number -> used.add(requireNonNull(parameter(number))));
        return () -> backend.execute(plain, used);
    }

    @Override
    public int evaluate(RawSql sql, BiConsumer<List<ResultColumn>, byte[][]> rows) {
        try (Reply reply = run(sql)) {
            for (byte[][] row = reply.nextRow(); row != null; row = reply.nextRow()) {
                rows.accept(reply.columns(), row);
            }
            return reply.completion().warnings();
        }
    }

    @Override
    public List<ResultColumn> describe(RawSql sql) {
        return backend.describe(unnumbered(sql));
    }

    @Override
    public @Nullable List<ResultColumn> tryDescribe(RawSql sql) {
        try {
            return describe(sql);
        } catch (SqlError e) {
            if (e.fatal()) {
                throw e;
            }
            return null;
        }
    }

    /** Whether the name means a temporary table in this session, whose grants say nothing of the table that it hides. */
    public boolean isTemporary(TableName table) {
        try {
            byte[] definition = requireNonNull(
                    rows(dialect().encode("SHOW CREATE TABLE " + table.sql())).get(0)[1]);
            // Results may be in a character set of two or four bytes.
            return new String(definition, ISO_8859_1).replace("\0", "").startsWith("CREATE TEMPORARY");
        } catch (SqlError e) {
            if (e.fatal()) {
                throw e;
            }
            return false;
        }
    }

    public void setTemporaryTables(TemporaryTables ofSession) {
        temporaryTables = ofSession;
    }

    /** Refuses the statement if the name means a temporary table in this session. */
    public void requireNotHidden(TableName archived) {
        temporaryTables.requireNotToHide(archived, this::isTemporary);
    }

    /** All rows of a small query without parameters, as text. */
    public List<byte[][]> rows(RawSql sql) {
        List<byte[][]> rows = new ArrayList<>();
        stream(sql, rows::add);
        return rows;
    }

    /** As {@link #rows}, for a result of any size. */
    public void stream(RawSql sql, Consumer<byte[][]> rows) {
        Completion completion;
        try (Reply reply = backend.query(sql)) {
            for (byte[][] row = reply.nextRow(); row != null; row = reply.nextRow()) {
                rows.accept(row);
            }
            completion = reply.completion();
        }
        requireNothingCut(completion);
    }

    /** Fails if the last statement replaced a value by NULL for being too large. */
    public void requireNothingCut(Completion completion) {
        if (completion.warnings() == 0) {
            return;
        }
        try (Reply warnings = backend.query(RawSql.of("SHOW WARNINGS"))) {
            for (byte[][] row = warnings.nextRow(); row != null; row = warnings.nextRow()) {
                if (new String(row[1], US_ASCII).equals(Integer.toString(DbConnection.RESULT_TOO_LARGE))) {
                    throw Refusal.FAILURE.of("a value is too large for max_allowed_packet; raise that setting");
                }
            }
        }
    }

    /** Sends a statement's results to the client. Nothing is sent if it fails before its first row. */
    public void forward(RawSql sql, ResultSink sink) {
        try (Reply reply = answer(sql)) {
            reply.forwardTo(sink);
        }
    }

    /** The statement under other settings, as a hint or MariaDB's {@code SET STATEMENT} asks. They last until this is closed. */
    public StatementContext with(Map<RawSql, RawSql> settings) {
        if (settings.keySet().stream().anyMatch(name -> name.chars().equalsIgnoreCase("timestamp"))) {
            // Putting back the value that a running clock had would stop it.
            stopClock();
        }
        if (!settings.isEmpty()) {
            overrides.setAllAsTyped(settings);
        }
        StatementContext scoped = new StatementContext(
                backend, SessionStateReader.read(backend, dialect().version()), parameters, maybeUncommitted);
        scoped.maybeLockedTables = maybeLockedTables;
        scoped.temporaryTables = temporaryTables;
        scoped.maybeUnrepeatable = maybeUnrepeatable;
        scoped.using = using;
        return scoped;
    }

    @Override
    public void stopClock() {
        // A clock that does not move between two statements was stopped by the client, and must stay so.
        Supplier<byte[]> clock =
                () -> requireNonNull(rows(RawSql.of("SELECT NOW(6) LIMIT 1")).get(0)[0]);
        if (!overrides.has("timestamp") && !Arrays.equals(clock.get(), clock.get())) {
            overrides.set("timestamp", "@@timestamp", "DEFAULT");
        }
    }

    /** The statement as the server takes it, with plain placeholders. */
    public RawSql unnumbered(RawSql sql) {
        return Placeholders.unnumbered(sql, dialect());
    }

    /** Puts the session back as the client left it, or ends it. */
    @Override
    public void close() {
        holds.values().forEach(DbConnection::close);
        if (using != null) {
            using.deallocate(backend);
        }
        overrides.close();
    }
}
