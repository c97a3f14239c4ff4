package io.coldgate.gateway.protocol;

/** The first byte of a client's command. */
public final class CommandCode {
    public static final int QUIT = 1;
    public static final int INIT_DB = 2;
    public static final int QUERY = 3;
    public static final int FIELD_LIST = 4;
    public static final int STATISTICS = 9;
    public static final int CHANGE_USER = 17;
    public static final int BINLOG_DUMP = 18;
    public static final int PREPARE = 22;
    public static final int EXECUTE = 23;
    public static final int LONG_DATA = 24;
    public static final int CLOSE_STATEMENT = 25;
    public static final int RESET_STATEMENT = 26;
    public static final int SET_OPTION = 27;
    public static final int FETCH = 28;
    public static final int BINLOG_DUMP_GTID = 30;
    public static final int RESET_CONNECTION = 31;

    /** MariaDB's; never negotiated, and it would run a statement unseen. */
    public static final int BULK_EXECUTE = 250;

    private CommandCode() {}
}
