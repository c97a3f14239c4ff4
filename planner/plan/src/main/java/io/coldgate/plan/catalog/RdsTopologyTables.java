package io.coldgate.plan.catalog;

import io.coldgate.core.table.TableName;

/** The tables in which Aurora and RDS list the instances of a cluster. */
public final class RdsTopologyTables {
    private static final TableName AURORA = new TableName("information_schema", "replica_host_status");

    private static final TableName MULTI_AZ = new TableName("mysql", "rds_topology");

    private RdsTopologyTables() {}

    public static boolean hasName(String lowerCase) {
        return lowerCase.equals(AURORA.name()) || lowerCase.equals(MULTI_AZ.name());
    }

    public static boolean contains(TableName lowerCase) {
        return lowerCase.equals(AURORA) || lowerCase.equals(MULTI_AZ);
    }
}
