package io.coldgate.core.mysql;

/**
 * One run of one server, from its start to its end. Within a run, what has been committed stays so. After a restart or a
 * failover it may not, and other transactions can take the lost ones' epochs and ids.
 */
public record ServerRun(String description) {
    /**
     * Needs no privilege. The start time is the statement's time less the uptime, and both servers make that difference
     * constant.
     */
    public static final String QUERY =
            "SELECT CAST(CONCAT_WS(' ', @@hostname, @@port, @@server_id, /*!80000 @@server_uuid, */ VERSION(),"
                    + " UNIX_TIMESTAMP() - CAST(VARIABLE_VALUE AS SIGNED)) AS BINARY)"
                    + " FROM /*M! information_schema.GLOBAL_STATUS */ /*!80000 performance_schema.global_status */"
                    + " WHERE VARIABLE_NAME = 'Uptime' LIMIT 1";
}
