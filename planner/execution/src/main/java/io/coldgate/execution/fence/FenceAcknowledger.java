package io.coldgate.execution.fence;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.core.mysql.RelayedSessions;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.catalog.FenceResponder;
import io.coldgate.execution.fence.FencedSession.Running;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.jobs.coordination.Fence;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.scan.StatementSummary;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;

/** A gateway's side of each {@link Fence}: which of its sessions have passed it. Only the set of sessions is thread-safe. */
public final class FenceAcknowledger implements FenceResponder {
    /**
     * The statements that were running when the gateway learned of a fence.
     *
     * @param concerned those that the fence must wait for
     * @param others those that it waits for only while some statement works from an earlier layout of one of its tables
     * @param unguarded those that may be relayed without knowing of the fence's files, and so must be waited for too
     */
    private record InFlight(Set<Running> concerned, Set<Running> others, Set<FencedSession.Unguarded> unguarded) {
        boolean holdsUp(FencedSession session, boolean layoutsDrained) {
            Running running = session.running();
            return unguarded.contains(session.unguarded())
                    || concerned.contains(running)
                    || (!layoutsDrained && others.contains(running));
        }
    }

    private final Set<FencedSession> sessions = ConcurrentHashMap.newKeySet();
    private final Map<Long, InFlight> open = new HashMap<>();

    public void add(FencedSession session) {
        sessions.add(session);
    }

    public void remove(FencedSession session) {
        sessions.remove(session);
    }

    /** Whether any client is connected, or is logging in. */
    public boolean hasSessions() {
        return !sessions.isEmpty();
    }

    @Override
    public boolean knows(long fenceId) {
        return open.containsKey(fenceId);
    }

    @Override
    public List<String> locks(
            long controlId, Map<Long, Set<Long>> fences, CatalogSnapshot known, LongPredicate drained) {
        open.keySet().retainAll(fences.keySet());
        fences.forEach((id, tables) -> open.computeIfAbsent(id, unused -> runningNow(tables, known)));
        List<FencedSession> marked =
                sessions.stream().filter(session -> session.connectionId() != 0).toList();
        List<String> locks = new ArrayList<>();
        marked.forEach(session -> locks.add(RelayedSessions.SESSION + session.connectionId()));
        fences.forEach((id, tables) -> {
            InFlight inFlight = requireNonNull(open.get(id));
            boolean layoutsDrained = tables.stream().allMatch(drained::test);
            for (FencedSession session : marked) {
                if (!inFlight.holdsUp(session, layoutsDrained)) {
                    locks.add(RelayedSessions.passed(id) + session.connectionId());
                }
            }
            locks.add(RelayedSessions.passed(id) + controlId);
        });
        return locks;
    }

    private InFlight runningNow(Set<Long> tableIds, CatalogSnapshot known) {
        // DDL waits for a cleared statement through its layout. It must not wait for an INSERT that is waiting for the
        // DDL.
        Set<Long> moving = known.tables().stream()
                .map(ArchiveHandle::table)
                .filter(table -> tableIds.contains(table.id()) && table.intent() == null)
                .map(ArchivedTable::id)
                .collect(Collectors.toSet());
        InFlight inFlight = new InFlight(new HashSet<>(), new HashSet<>(), new HashSet<>());
        for (FencedSession session : sessions) {
            Running running = session.running();
            FencedSession.Unguarded unguarded = session.unguarded();
            if (unguarded != null
                    && unguarded.archives.stream()
                            .anyMatch(archive -> moving.contains(archive.table().id()))) {
                inFlight.unguarded().add(unguarded);
            }
            if (running != null && missesAName(running, known)) {
                inFlight.concerned().add(running);
            } else if (running != null && !running.decision.catalog().equals(known)) {
                inFlight.others().add(running);
            }
        }
        return inFlight;
    }

    /** Whether the statement uses a name that leads to archived rows, and was routed as if it did not. */
    private static boolean missesAName(Running running, CatalogSnapshot known) {
        RoutingDecision decision = running.decision;
        if (decision.catalog().watchesAllOf(known)) {
            return false;
        }
        try {
            StatementSummary now =
                    new StatementSummary(running.sql, decision.summary().dialect(), known, true);
            return now.shifting()
                    || now.dependsOnDialect()
                    || now.has("EXECUTE")
                    || now.usesHandler()
                    || now.watched().stream()
                            .anyMatch(name -> !decision.catalog().routesAs(known, name.name()));
        } catch (SqlError tooManyNames) {
            return true;
        }
    }
}
