package io.coldgate.gateway.view;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.plan.view.ViewSettings;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/** Has the gateway that maintains a view reconcile it, and waits for the end. */
public final class ViewReconciliation {
    /** A gateway that is starting, or taking over, shows the state that the last one left for a moment. */
    private static final Duration MAX_WAIT = Duration.ofSeconds(10);

    private final Shard shard;
    private final ViewSettings view;
    private final ViewStateStore stateStore;
    private final long repairedBefore;

    public ViewReconciliation(Shard shard, ViewSettings view) {
        this.shard = shard;
        this.view = view;
        this.stateStore = new ViewStateStore(view);
        this.repairedBefore = shard.server()
                .call(db -> stateStore.read(db, shard.name()))
                .map(saved -> saved.status().repairedRows())
                .orElse(0L);
    }

    public boolean isMaintained() {
        try (DbConnection db = shard.server().connect()) {
            return !TableLock.tryTake(db, stateStore.lockName(), 0);
        }
    }

    /** Returns how many rows have been repaired since this was made. */
    public long run() {
        try (DbConnection db = shard.server().connect()) {
            if (db.isReadOnly()) {
                throw new ColdgateException(
                        "the server of shard " + shard.name() + " is read-only; reconcile on its source");
            }

            // A view without a row yet is about to be built, which answers its first request.
            long request = stateStore.read(db, shard.name()).isPresent() ? stateStore.requestSweep(db) : 1;
            for (long wellAt = System.nanoTime(); ; Threads.sleep(Duration.ofMillis(100))) {
                Optional<ViewStateStore.Saved> now = stateStore.read(db, shard.name());
                ViewStatus status = now.map(ViewStateStore.Saved::status)
                        .orElse(ViewStatus.unknown(shard.name(), view.name(), null));
                if (now.isPresent() && now.get().sameSettings() && now.get().answered() >= request) {
                    return status.repairedRows() - repairedBefore;
                }
                if (status.problem() == null && !status.state().equals("stopped")) {
                    wellAt = System.nanoTime();
                } else if (System.nanoTime() - wellAt > MAX_WAIT.toNanos()) {
                    throw new ColdgateException("view " + view.name() + " was not reconciled: "
                            + Objects.requireNonNullElse(
                                    status.problem(), "its gateway has stopped; run the command again"));
                }
            }
        }
    }
}
