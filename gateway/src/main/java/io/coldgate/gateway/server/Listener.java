package io.coldgate.gateway.server;

import io.coldgate.planner.route.Engine;
import java.util.Map;
import java.util.concurrent.Executor;

/**
 * What the connections to one shard share.
 *
 * @param sessions by the id that the server gave each
 */
record Listener(
        Engine engine,
        Tls tls,
        Executor workers,
        Map<Long, ClientConnection> sessions,
        Capacity capacity,
        Traffic traffic) {}
