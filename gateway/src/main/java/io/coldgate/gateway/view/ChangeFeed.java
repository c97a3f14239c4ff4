package io.coldgate.gateway.view;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.binlog.BinlogPosition;
import io.coldgate.gateway.binlog.BinlogReader;
import io.coldgate.gateway.binlog.RowChange;
import io.coldgate.gateway.binlog.RowImage;
import io.coldgate.gateway.binlog.TransactionAssembler;
import io.coldgate.plan.view.AdditivePlan;
import io.coldgate.plan.view.KeyLookupPath;
import io.coldgate.plan.view.ViewDependency;
import io.coldgate.plan.view.ViewPlan;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the binlog for one view, and hands over the changes that matter to it in batches. A batch ends at a {@linkplain
 * ViewStateStore#heartbeat heartbeat}, or when it is full.
 */
final class ChangeFeed implements TransactionAssembler.Listener, AutoCloseable {
    /** The server sends something every five seconds. */
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(60);

    private static final Duration QUIET_AFTER = Duration.ofSeconds(5);

    private final ViewPlan plan;
    private final TableName view;
    private final boolean mariaDb;
    private final Set<String> schemas;
    private final BinlogStatementClassifier classifier;
    private final BinlogReader reader;
    private final BlockingQueue<ChangeBatch> batches = new ArrayBlockingQueue<>(2);
    private final Semaphore news = new Semaphore(0);

    /** By XA id: what is logged and not yet committed. */
    private final Map<String, ChangeBatch> prepared = new HashMap<>();

    private ChangeBatch batch = new ChangeBatch();
    private ChangeBatch following = new ChangeBatch();
    private ChangeBatch transaction = new ChangeBatch();
    private TierMoveDetector moves = new TierMoveDetector();
    private String xid = "";
    private boolean split;
    private boolean own;

    /** Null if the view is not additive, or the current transaction's inserts cannot be taken at face value. */
    private @Nullable AdditivePlan additive;

    private volatile long activeNanos = System.nanoTime();

    /**
     * The heartbeat that the first transaction must be. A binlog that was reset, or is another server's, has something
     * else there.
     */
    private @Nullable Long resumesAt;

    ChangeFeed(Server server, ViewPlan plan, BinlogPosition start, @Nullable Long resumesAt) {
        this.plan = plan;
        this.view = plan.settings().name().lowerCase();
        this.mariaDb = start.mariaDb();
        this.resumesAt = resumesAt;
        this.additive = plan.additive();
        this.schemas = plan.watches().stream()
                .map(watch -> watch.table().lowerCase().schema())
                .collect(Collectors.toSet());
        this.classifier = new BinlogStatementClassifier(
                server.version(),
                Stream.concat(Stream.of(view), plan.watches().stream().map(ViewDependency::table))
                        .toList());
        this.reader = new BinlogReader(server.settings(), start, this);
        reader.start();
    }

    /**
     * Waits for the next batch, or throws why none will come.
     *
     * @param check throws to end the wait
     */
    ChangeBatch next(Runnable check) {
        long seen = reader.progress();
        long silentSince = System.nanoTime();
        try {
            while (true) {
                check.run();
                ChangeBatch next = batches.poll(100, TimeUnit.MILLISECONDS);
                if (next != null) {
                    return next;
                }
                long events = reader.progress();
                if (events != seen) {
                    seen = events;
                    silentSince = System.nanoTime();
                } else if (System.nanoTime() - silentSince > LONGEST_SILENCE.toNanos()) {
                    throw new ColdgateException("the server has stopped sending its binlog");
                }
            }
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
    }

    /** Whether nothing has been written to the view's schemas lately, and nobody has asked for a sweep. Throws if the stream has ended. */
    boolean isQuiet() {
        reader.progress();
        return System.nanoTime() - activeNanos > QUIET_AFTER.toNanos();
    }

    /** Returns early, and true, once there is something to do. */
    boolean awaitChanges(Duration longest) {
        try {
            boolean any = news.tryAcquire(longest.toNanos(), TimeUnit.NANOSECONDS);
            if (any) {
                news.drainPermits();
            }
            return any;
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
    }

    @Override
    public void rows(TableName table, TransactionAssembler.Verb verb, Supplier<List<RowChange>> rows) {
        TableName lower = table.lowerCase();
        if (lower.name().equals(ViewStateStore.TABLE)) {
            if (verb == TransactionAssembler.Verb.UPDATE && lower.schema().equals(view.schema())) {
                rows.get().forEach(this::ledger);
            }
            return;
        }
        if (schemas.contains(lower.schema()) || lower.schema().equals(view.schema())) {
            activeNanos = System.nanoTime();
        }
        if (lower.name().startsWith(CatalogTables.PREFIX)) {
            doubtInserts();
        }
        try {
            ViewDependency watch = plan.watch(table);
            if (watch != null) {
                moves.changesAmong(verb, rows).forEach(row -> add(watch, row));
            } else if (!lower.name().startsWith(CatalogTables.PREFIX)) {
                moves.forgetTombstones();
                transaction.unmapped |= lower.equals(view) && !own;
            } else if (schemas.contains(lower.schema())) {
                moves.catalog(table, verb, rows);
            }
        } catch (RuntimeException e) {
            // The image is partial, or is from before a change to the table.
            transaction.unmapped = true;
        }
        if (transaction.isFull()) {
            doubtInserts();
        }
        if (transaction.isFull()) {
            split = true;
            handOver();
        }
    }

    /**
     * Adding a row that is not new would leave the view wrong, whereas computing a key again never does. So a transaction's
     * inserts are added only if it has been read whole, and has neither a write to the catalog, as a thaw has, nor a
     * statement, such as ROLLBACK TO or XA END.
     */
    private void doubtInserts() {
        if (additive != null) {
            transaction.treatInsertsAsChanges(additive);
            additive = null;
        }
    }

    private void ledger(RowChange row) {
        RowImage before = requireNonNull(row.before());
        if (before.text(ViewStateStore.NAME).equals(plan.settings().name().name())) {
            own = true;
            if (row.changes(ViewStateStore.ASKED)) {
                activeNanos = System.nanoTime();
            }
            if (row.changes(ViewStateStore.BEAT)) {
                long beat = requireNonNull(row.after()).number(ViewStateStore.BEAT);
                resumesAt = Objects.equals(resumesAt, beat) ? null : resumesAt;
                batch.end = new ViewStateStore.Checkpoint(reader.position(), beat);
                seal();
            }
        }
    }

    private void add(ViewDependency watch, RowChange row) {
        int width = row.images().get(0).width();
        // MariaDB adds a hidden column for each long unique key.
        boolean understood = width == watch.columns() || (mariaDb && width > watch.columns());
        boolean cascades = row.after() == null
                ? watch.deletesCascade()
                : row.before() != null && watch.updatesCascade().stream().anyMatch(row::changes);
        transaction.unmapped |= cascades || !understood;
        boolean update = row.before() != null && row.after() != null;
        if (!understood
                || watch.routes().isEmpty()
                || (update && watch.read().stream().noneMatch(row::changes))) {
            return;
        }
        transaction.rows++;
        if (additive != null && row.before() == null) {
            transaction.insert(literals(row.images().get(0), additive.inputs(), additive.positions()));
            return;
        }
        for (KeyLookupPath route : watch.routes()) {
            for (RowImage image : row.images()) {
                transaction.add(route, literals(image, route.steps().get(0).matched(), route.positions()));
            }
        }
    }

    private static List<String> literals(RowImage image, List<Column> columns, List<Integer> positions) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> image.literal(positions.get(i), columns.get(i).type()))
                .toList();
    }

    @Override
    public void statement(String schema, String sql) {
        activeNanos = System.nanoTime();
        moves.forgetTombstones();
        doubtInserts();
        // The server writes these itself, always as in XA COMMIT X'61',X'',1.
        String[] xa = sql.split(" ", 4);
        if (xa.length >= 3 && xa[0].equals("XA")) {
            xid = xa[2];
            ChangeBatch held = xa[1].equals("COMMIT") || xa[1].equals("ROLLBACK") ? prepared.remove(xid) : null;
            if (xa[1].equals("COMMIT") && held == null) {
                transaction.unmapped = true;
            } else if (xa[1].equals("COMMIT")) {
                // MariaDB makes this commit visible outside the binlog's order, so the keys also go in the batch after.
                transaction.addAll(requireNonNull(held));
                following.addAll(held);
            }
        } else {
            BinlogStatementClassifier.Effect effect = classifier.effect(schema, sql);
            transaction.unmapped |= effect == BinlogStatementClassifier.Effect.ROWS;
            transaction.redefined |= effect == BinlogStatementClassifier.Effect.DEFINITION;
        }
        // DDL has no event for its end.
        if (transaction.redefined || transaction.unmapped) {
            news.release();
        }
    }

    @Override
    public void prepared() {
        doubtInserts();
        transaction.unmapped |= split;
        prepared.put(xid, transaction);
        transaction = new ChangeBatch();
    }

    @Override
    public void unreadable() {
        transaction.unmapped = true;
        transaction.redefined = true;
    }

    @Override
    public void end() {
        if (resumesAt != null) {
            throw new BinlogReader.PositionLost("another transaction is there");
        }
        transaction.archives.addAll(moves.changedArchives());
        handOver();
        moves = new TierMoveDetector();
        split = false;
        own = false;
        additive = plan.additive();
    }

    private void handOver() {
        if (!transaction.isEmpty()) {
            if (batch.isEmpty()) {
                news.release();
            }
            batch.addAll(transaction);
            transaction = new ChangeBatch();
        }
        if (batch.isFull()) {
            seal();
        }
    }

    private void seal() {
        try {
            batches.put(batch);
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
        batch = following;
        following = new ChangeBatch();
        if (!batch.isEmpty()) {
            news.release();
        }
    }

    @Override
    public void close() {
        reader.close();
    }
}
