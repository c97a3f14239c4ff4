package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import java.util.List;

/** Where a statement puts new rows, without the rows themselves. */
public interface InsertTarget extends Node {
    NamedTable table();

    /** The list in parentheses, which for LOAD DATA may have variables too. Empty if there is none. */
    List<Expression> columns();

    /**
     * The start of an INSERT or REPLACE, which is all that the head of such a statement is parsed for.
     *
     * @param assigns whether SET follows, and not VALUES or a query
     */
    record InsertHead(Span span, NamedTable table, List<Expression> columns, boolean assigns) implements InsertTarget {
        @Override
        public List<Node> children() {
            return Children.of(table, columns);
        }
    }

    /** LOAD DATA or LOAD XML. */
    record LoadData(Span span, NamedTable table, List<Expression> columns, List<Assignment> assignments)
            implements InsertTarget {
        @Override
        public List<Node> children() {
            return Children.of(table, columns, assignments);
        }
    }
}
