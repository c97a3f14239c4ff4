package io.coldgate.plan.rewrite;

import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Turns a query into one that sees the newest rows, as a write does, and starts no snapshot. */
public final class LockingRewrite {
    private LockingRewrite() {}

    /**
     * The query, raw, with a locking clause on every block that has none.
     *
     * @param exclusive whether to lock an outermost lone table as a write is about to, since two transactions that
     *     first shared its rows would deadlock
     */
    public static String everywhere(QueryStructure structure, boolean exclusive) {
        Edits edits = new Edits(structure.sql());
        List<QueryBlock> innermostFirst = new ArrayList<>(structure.blocks());
        Collections.reverse(innermostFirst);
        for (QueryBlock block : innermostFirst) {
            if (block.has(Clause.FROM) && !block.has(Clause.OTHER)) {
                boolean alone = exclusive
                        && block.query().equals(structure.root())
                        && block.tables().size() == 1;
                String locked = edits.render(block.span()) + (alone ? " FOR UPDATE" : " LOCK IN SHARE MODE");
                edits.replace(block.span(), block.query().only() == null ? "(" + locked + ")" : locked);
            }
        }
        return edits.render(structure.sql().all());
    }
}
