package io.coldgate.plan.rewrite;

import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Query.Select;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Turns a query into one that sees the newest rows, as a write does, and starts no snapshot. */
public final class LockingRewrite {
    private LockingRewrite() {}

    /**
     * The query with a locking clause on every block that has none.
     *
     * @param exclusive whether a table that is alone in the outermost block is locked exclusively. A write is about to
     *     do that, and two transactions that first shared the rows would deadlock.
     */
    public static RawSql everywhere(QueryStructure structure, boolean exclusive) {
        Edits edits = new Edits(structure.sql());
        List<QueryBlock> innermostFirst = new ArrayList<>(structure.blocks());
        Collections.reverse(innermostFirst);
        for (QueryBlock block : innermostFirst) {
            Select select = block.select();
            if (select.from() != null && select.tail().locks().isEmpty()) {
                boolean alone = exclusive
                        && block.query().equals(structure.root())
                        && block.tables().size() == 1;
                RawSql locked = edits.render(select).concat(alone ? " FOR UPDATE" : " LOCK IN SHARE MODE");
                edits.replace(select, block.query().only() == null ? RawSql.format("(%s)", locked) : locked);
            }
        }
        return edits.render();
    }
}
