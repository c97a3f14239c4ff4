package io.coldgate.execution.route;

import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.fence.ReplicaSnapshotCheck;
import io.coldgate.execution.fence.SessionRegistration;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.scan.StatementSummary.Name;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds out, on a worker, what each name in a statement leads to on the server now. May block. */
final class StatementResolver {
    private final CatalogCache catalogCache;
    private final SessionTracker session;
    private final SessionRegistration registration;
    private final ReplicaSnapshotCheck snapshot;

    StatementResolver(
            CatalogCache catalogCache,
            SessionTracker session,
            SessionRegistration registration,
            ReplicaSnapshotCheck snapshot) {
        this.catalogCache = catalogCache;
        this.session = session;
        this.registration = registration;
        this.snapshot = snapshot;
    }

    /**
     * Lexes the statement under the session's real dialect, with a catalog snapshot that covers every name in it.
     *
     * @param begin is told what the statement is routed by, before it can reach the server
     */
    RoutingDecision resolve(
            ClientRequest request, boolean whole, Backend backend, BiConsumer<RawSql, RoutingDecision> begin) {

        CatalogSnapshot stale = catalogCache.last();
        ClientRequest.Origin origin = request.origin();
        StatementSummary summary = new StatementSummary(
                request.sql(), origin != null ? origin.dialect() : session.dialect(backend.status()), stale, whole);
        boolean nameless =
                summary.tablesAndCalls().findAny().isEmpty() && !InterceptRules.concerns(summary, stale, null, session);
        if (nameless
                && !summary.dependsOnDialect()
                && Set.of("BEGIN", "START", "COMMIT", "ROLLBACK", "SET", "SELECT", "SHOW")
                        .contains(summary.verb())
                && summary.rest() < 0) {
            // A client must be able to end its transaction while the catalog cannot be read.
            return new RoutingDecision(summary, stale, null, false);
        }
        registration.requireTrust(summary);
        if (!registration.isMarked()) {
            return new RoutingDecision(summary, stale, null, false);
        }
        if (origin == null && (!session.schemaKnown() || (summary.dependsOnDialect() && !session.dialectKnown()))) {
            summary = new StatementSummary(request.sql(), session.state(backend).dialect(), stale, whole);
        }
        String schema = origin != null ? origin.schema() : session.schema();
        boolean several = summary.rest() >= 0 && summary.has("USE");
        catalogCache.nameVerifier().confirm(backend);
        Set<String> unknown = summary.tablesAndCalls()
                .filter(name -> several
                        || Optional.ofNullable(name.in(schema))
                                .filter(full -> !catalogCache.plainNames().contains(full))
                                .isPresent())
                .map(Name::name)
                .collect(Collectors.toSet());
        CatalogSnapshot catalog = catalogCache
                .nameVerifier()
                .cover(
                        summary.tablesAndCalls()
                                .flatMap(name -> Stream.ofNullable(name.in(schema)))
                                .toList(),
                        unknown,
                        backend);
        while (true) {
            RoutingDecision decision = new RoutingDecision(
                    catalog.equals(stale)
                            ? summary
                            : new StatementSummary(request.sql(), summary.dialect(), catalog, whole),
                    catalog,
                    schema,
                    !several);
            begin.accept(request.sql(), decision);
            if (catalog.equals(catalogCache.last())) {
                snapshot.follow(backend.status());
                snapshot.require(request.sql(), decision);
                return decision;
            }
            catalog = catalogCache.last();
        }
    }

    /** Caches the names of a statement that has succeeded. Those of one that failed may yet become views. */
    void learnNames(RoutingDecision decision) {
        if (decision.learnsNames()
                && !Set.of("DROP", "CREATE", "RENAME")
                        .contains(decision.summary().verb())) {
            decision.summary()
                    .tablesAndCalls()
                    .flatMap(name -> Stream.ofNullable(name.in(decision.schema())))
                    .forEach(catalogCache.plainNames()::add);
        }
    }
}
