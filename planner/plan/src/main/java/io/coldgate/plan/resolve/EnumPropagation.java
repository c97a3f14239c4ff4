package io.coldgate.plan.resolve;

import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Statement;

/** Tells where an ENUM or SET column may keep its type on its way through an aggregation. */
public final class EnumPropagation {
    private EnumPropagation() {}

    /** Whether the block's rollup makes a plain string of this ENUM or SET. MariaDB's spares one that can be NULL. */
    public static boolean leavesLabel(Statement sql, QueryBlock block, ColumnResolver.Origin origin) {
        boolean nullable = origin.column().nullable()
                || origin.table().leftJoined()
                || (block.hasRightJoin()
                        && !origin.table()
                                .equals(block.tables().get(block.tables().size() - 1)));
        return block.select().rollup()
                && origin.isListed()
                && !(nullable && sql.dialect().version().mariaDb());
    }
}
