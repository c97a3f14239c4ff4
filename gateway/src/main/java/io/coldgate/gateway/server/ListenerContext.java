package io.coldgate.gateway.server;

import java.util.concurrent.Executor;

/** What the connections to one shard share. */
record ListenerContext(
        Endpoint endpoint, TlsContexts tls, Executor workers, Capacity capacity, TrafficMetrics traffic) {}
