package io.coldgate.core.mysql;

import java.security.Security;

/** RDS moves an endpoint's name in a failover or a blue/green switchover, and asks clients to cache it for 5 s at most. */
public final class DnsCache {
    private static final String TTL = "networkaddress.cache.ttl";

    private DnsCache() {}

    /** Replaces Java's default of 30 s. Java reads the setting once, so call this before any name is resolved. */
    public static void shorten() {
        String configured = Security.getProperty(TTL);
        if (configured == null || !configured.matches("[0-4]")) {
            Security.setProperty(TTL, "5");
        }
    }
}
