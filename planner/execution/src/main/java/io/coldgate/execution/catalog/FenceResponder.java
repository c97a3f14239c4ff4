package io.coldgate.execution.catalog;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;

/** Decides, after each poll, which of the open fences the gateway's sessions have passed. One call runs at a time. */
public interface FenceResponder {
    /** Whether an earlier call of {@link #locks} has been given this fence. */
    boolean knows(long fenceId);

    /**
     * The named locks that the control connection must hold to answer the fences.
     *
     * @param fences the ids of each fence's tables, by the fence's id
     * @param published was read no earlier than the fences, and is already what new statements are routed by
     * @param drained whether every statement that worked from an earlier layout of a table has ended
     */
    List<String> locks(long controlId, Map<Long, Set<Long>> fences, CatalogSnapshot published, LongPredicate drained);
}
