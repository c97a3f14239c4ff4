package io.coldgate.execution.route;

import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.fence.ReplicaSnapshotCheck;
import io.coldgate.execution.fence.SessionRegistration;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.plan.summary.StatementSummary;
import io.coldgate.plan.summary.StatementSummary.Name;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds out, on a worker, what each name in a statement leads to on the server now. May block. */
final class StatementResolver {
    private final CatalogCache keeper;
    private final SessionTracker session;
    private final SessionRegistration enrolment;
    private final ReplicaSnapshotCheck snapshot;

    StatementResolver(
            CatalogCache keeper, SessionTracker session, SessionRegistration enrolment, ReplicaSnapshotCheck snapshot) {
        this.keeper = keeper;
        this.session = session;
        this.enrolment = enrolment;
        this.snapshot = snapshot;
    }

    /**
     * Lexes the statement under the session's real dialect, with a catalog snapshot that covers every name in it.
     *
     * @param begin is told what the statement is routed by, before it can reach the server
     */
    RoutingDecision resolve(
            ClientRequest request, boolean whole, Backend backend, BiConsumer<String, RoutingDecision> begin) {

        CatalogSnapshot stale = keeper.last();
        ClientRequest.Origin origin = request.origin();
        StatementSummary mentions = new StatementSummary(
                request.sql(), origin != null ? origin.dialect() : session.dialect(backend.status()), stale, whole);
        boolean nameless = mentions.tablesAndCalls().findAny().isEmpty()
                && !InterceptRules.concerns(mentions, stale, null, session);
        if (nameless
                && !mentions.dependsOnDialect()
                && Set.of("BEGIN", "START", "COMMIT", "ROLLBACK", "SET", "SELECT", "SHOW")
                        .contains(mentions.verb())
                && mentions.rest() < 0) {
            // A client must be able to end its transaction while the catalog cannot be read.
            return new RoutingDecision(mentions, stale, null, false);
        }
        enrolment.requireTrust(mentions);
        if (!enrolment.isMarked()) {
            return new RoutingDecision(mentions, stale, null, false);
        }
        if (origin == null && (!session.schemaKnown() || (mentions.dependsOnDialect() && !session.dialectKnown()))) {
            mentions =
                    new StatementSummary(request.sql(), session.state(backend).dialect(), stale, whole);
        }
        String schema = origin != null ? origin.schema() : session.schema();
        boolean several = mentions.rest() >= 0 && mentions.has("USE");
        keeper.lookups().confirm(backend);
        Set<String> unknown = mentions.tablesAndCalls()
                .filter(name -> several
                        || Optional.ofNullable(name.in(schema))
                                .filter(full -> !keeper.checked().contains(full))
                                .isPresent())
                .map(Name::name)
                .collect(Collectors.toSet());
        CatalogSnapshot knowledge = keeper.lookups()
                .cover(
                        mentions.tablesAndCalls()
                                .flatMap(name -> Stream.ofNullable(name.in(schema)))
                                .toList(),
                        unknown,
                        backend);
        while (true) {
            RoutingDecision passage = new RoutingDecision(
                    knowledge.equals(stale)
                            ? mentions
                            : new StatementSummary(request.sql(), mentions.dialect(), knowledge, whole),
                    knowledge,
                    schema,
                    !several);
            begin.accept(request.sql(), passage);
            if (knowledge.equals(keeper.last())) {
                snapshot.follow(backend.status());
                snapshot.require(request.sql(), passage);
                return passage;
            }
            knowledge = keeper.last();
        }
    }

    /** Caches the names of a statement that has succeeded. Those of one that failed may yet become views. */
    void learnNames(RoutingDecision passage) {
        if (passage.learnsNames()
                && !Set.of("DROP", "CREATE", "RENAME")
                        .contains(passage.mentions().verb())) {
            passage.mentions()
                    .tablesAndCalls()
                    .flatMap(name -> Stream.ofNullable(name.in(passage.schema())))
                    .forEach(keeper.checked()::add);
        }
    }
}
