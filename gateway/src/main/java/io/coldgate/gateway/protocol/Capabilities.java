package io.coldgate.gateway.protocol;

/** The capability bits that Coldgate cares about. */
public final class Capabilities {
    public static final int CONNECT_WITH_DB = 1 << 3;
    public static final int PROTOCOL_41 = 1 << 9;
    public static final int SSL = 1 << 11;
    public static final int MULTI_STATEMENTS = 1 << 16;
    public static final int PLUGIN_AUTH = 1 << 19;
    public static final int LONG_AUTH_DATA = 1 << 21;

    private static final int COMPRESS = 1 << 5;
    private static final int DEPRECATE_EOF = 1 << 24;
    private static final int OPTIONAL_METADATA = 1 << 25;
    private static final int ZSTD = 1 << 26;
    private static final int QUERY_ATTRIBUTES = 1 << 27;

    /** These are never offered, so that packets have one layout on every server and on both sockets. */
    private static final int WITHHELD = COMPRESS | DEPRECATE_EOF | OPTIONAL_METADATA | ZSTD | QUERY_ATTRIBUTES;

    private Capabilities() {}

    static int relayed(int capabilities, boolean tls) {
        return (capabilities & ~WITHHELD & ~SSL) | (tls ? SSL : 0);
    }
}
