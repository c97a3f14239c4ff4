package io.coldgate.gateway.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Clients that never stop. Each writer has rows of its own, so it knows from the twin exactly what they must be at any
 * moment; the reader looks at rows that nobody changes, and for doubled keys among all. Every statement must give the
 * twin's answer or an error, and a write that gave an error must have changed nothing, unless its connection was lost.
 */
final class Workload implements AutoCloseable {
    private static final int WRITERS = 2;
    private static final int IDS_EACH = 60;
    private static final Duration PACE = Duration.ofMillis(150);

    /** Lock waits, a server that is going down, and a catalog that has been dropped or made anew. */
    private static final Set<Integer> SERVER_ERRORS = Set.of(1205, 1213, 1053, 1317, 1927, 1146, 1412);

    private static final List<String> READS = List.of(
            "SELECT * FROM event WHERE tenant IN ('a', 'b') ORDER BY id",
            "SELECT tenant, COUNT(*), SUM(amount) FROM event WHERE id <= 120 GROUP BY tenant ORDER BY tenant",
            "SELECT id % 7, MD5(GROUP_CONCAT(note ORDER BY id)) FROM event WHERE id <= 120 GROUP BY 1 ORDER BY 1",
            "SELECT id, note FROM event WHERE ref IN ('r7', 'r64', 'r119') ORDER BY id",
            "SELECT COUNT(*) - COUNT(DISTINCT id), COUNT(*) - COUNT(DISTINCT ref) FROM event",
            "SELECT COUNT(*), SUM(n) FROM other",
            "SELECT * FROM event WHERE ref = 'r64'",
            "SELECT * FROM event WHERE ref = 'r70'",
            "SELECT e.id, o.n FROM event e JOIN other o ON o.id = 1 + e.id % 3 WHERE e.id <= 120 ORDER BY e.id DESC LIMIT 5 OFFSET 40",
            "SELECT DISTINCT tenant FROM event WHERE id <= 120 AND note LIKE '%a%' ORDER BY tenant LIMIT 2");

    private final Rig rig;
    private final Tally tally;
    private final ReentrantReadWriteLock turns = new ReentrantReadWriteLock(true);
    private final AtomicIntegerArray rounds = new AtomicIntegerArray(WRITERS + 1);
    private final List<CompletableFuture<Boolean>> clients = new ArrayList<>();
    private volatile boolean stopped;

    Workload(Rig rig, Tally tally, Random random) {
        this.rig = rig;
        this.tally = tally;
        for (int i = 0; i <= WRITERS; i++) {
            // The lock is free only once the server has finished with the client's last connection.
            Session session = rig.gatewaySession(
                    "DO GET_LOCK('client " + i + "', 170)",
                    "SET SESSION TRANSACTION ISOLATION LEVEL " + (i == 1 ? "READ COMMITTED" : "REPEATABLE READ"));
            Actor actor = new Actor(i, session, new Random(random.nextLong()));
            clients.add(Installation.background(actor::run));
        }
    }

    /** Returns once each client has had a further round's answers found right. */
    void awaitChecks() {
        for (int i = 0; i < rounds.length(); i++) {
            int client = i;
            int before = rounds.get(client);
            Servers.await("client " + client + " to be answered", () -> {
                requireNoDifference();
                return rounds.get(client) > before + 1;
            });
        }
    }

    void requireNoDifference() {
        clients.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
    }

    /** Runs while no client has a write under way or in doubt. */
    void paused(Runnable work) {
        Lock all = turns.writeLock();
        try {
            assertThat(all.tryLock(3, TimeUnit.MINUTES))
                    .as("the clients come to rest")
                    .isTrue();
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
        try {
            requireNoDifference();
            work.run();
        } finally {
            all.unlock();
        }
    }

    /** Throws unless it is one that a client may be given during a fault. */
    static void requireClear(SQLException error) {
        String message = String.valueOf(error.getMessage());
        boolean clear = String.valueOf(error.getSQLState()).startsWith("08")
                || SERVER_ERRORS.contains(error.getErrorCode())
                || (message.contains("Coldgate: ") && !message.contains("internal error"));
        if (!clear) {
            throw new AssertionError("an error that explains nothing: " + error.getErrorCode() + " " + message, error);
        }
    }

    @Override
    public void close() {
        stopped = true;
    }

    private final class Actor {
        private final int number;
        private final Session session;
        private final Random random;
        private final String ownRows;

        Actor(int number, Session session, Random random) {
            this.number = number;
            this.session = session;
            this.random = random;
            this.ownRows = "SELECT * FROM event WHERE tenant = 'w" + number + "' ORDER BY id";
        }

        boolean run() {
            try (session) {
                while (!stopped) {
                    turns.readLock().lock();
                    try {
                        if (number == WRITERS
                                ? read(READS.get(random.nextInt(READS.size())))
                                : write() && read(ownQuery())) {
                            rounds.incrementAndGet(number);
                        }
                    } finally {
                        turns.readLock().unlock();
                    }
                    Threads.sleep(PACE);
                }
            }
            return true;
        }

        private String ownQuery() {
            String own = " WHERE e.id BETWEEN " + firstId() + " AND " + (firstId() + IDS_EACH);
            String ref = "'r" + (firstId() + random.nextInt(IDS_EACH)) + "'";
            return switch (random.nextInt(8)) {
                case 0 -> "SELECT age % 3, COUNT(*), SUM(amount * id) FROM event e" + own + " GROUP BY 1 ORDER BY 1";
                case 1 -> "SELECT * FROM event WHERE ref = " + ref;
                case 2 ->
                    "SELECT e.id, e.amount, o.n FROM event e JOIN other o ON o.id = 1 + e.age % 3" + own
                            + " ORDER BY e.id DESC LIMIT 4";
                case 3 -> "SELECT COUNT(*), EXISTS (SELECT 1 FROM event WHERE ref = " + ref + ") FROM event e" + own;
                default -> ownRows;
            };
        }

        private int firstId() {
            return 1000 * (number + 1);
        }

        private boolean read(String sql) {
            try {
                assertThat(session.ask(sql)).as(sql).isEqualTo(rig.twin().run(sql));
                tally.add("reads compared");
                return true;
            } catch (SQLException e) {
                failed(e);
                return false;
            }
        }

        private void failed(SQLException error) {
            requireClear(error);
            tally.add("statements that gave an error");
            session.close();
        }

        private String statement() {
            int id = firstId() + random.nextInt(IDS_EACH);
            int value = random.nextInt(100);
            String insert = "INSERT INTO event VALUES (%d, 'w%d', 'r%d', %d, %d.25, 'n%d')"
                    .formatted(id, number, id, value, value, value);
            return switch (random.nextInt(9)) {
                case 0, 1, 2 -> insert;
                case 3 -> insert + " ON DUPLICATE KEY UPDATE amount = amount + 1";
                case 4 -> "UPDATE event SET amount = amount + 1, age = " + value + " WHERE id = " + id;
                case 5 -> "UPDATE event SET note = 'u" + value + "' WHERE id BETWEEN " + id + " AND " + (id + 3);
                case 6 -> "DELETE FROM event WHERE ref = 'r" + id + "'";
                case 7 -> "UPDATE event SET amount = amount + 1 WHERE ref = 'r" + id + "'";
                default -> "DELETE FROM event WHERE id = " + id;
            };
        }

        private boolean write() {
            List<String> statements = random.nextInt(3) > 0
                    ? List.of(statement())
                    : List.of("BEGIN", statement(), statement(), random.nextInt(4) > 0 ? "COMMIT" : "ROLLBACK");
            List<List<String>> answers = new ArrayList<>();
            try {
                session.ask("DO 0");
            } catch (SQLException e) {
                failed(e);
                return false;
            }
            try {
                for (String sql : statements) {
                    answers.add(session.ask(sql));
                }
            } catch (SQLException e) {
                boolean doubtful = answers.size() == statements.size() - 1 && !session.isAlive();
                failed(e);
                settle(statements, doubtful, e);
                return false;
            }
            assertThat(answers).as(statements.toString()).isEqualTo(rig.twin().run(statements));
            tally.add("writes compared");
            return true;
        }

        /** A write whose answer was lost has been made in full or not at all, and the twin follows. */
        private void settle(List<String> statements, boolean doubtful, SQLException error) {
            List<String> rows = null;
            while (rows == null && !stopped) {
                try {
                    rows = session.ask(ownRows);
                } catch (SQLException e) {
                    failed(e);
                    Threads.sleep(PACE.multipliedBy(2));
                }
            }
            if (rows != null) {
                if (doubtful && !rows.equals(rig.twin().run(ownRows))) {
                    rig.twin().run(statements);
                    tally.add("writes that were made though their answer was lost");
                }
                assertThat(rows)
                        .as("after " + statements + " gave " + error.getMessage())
                        .isEqualTo(rig.twin().run(ownRows));
            }
        }
    }
}
