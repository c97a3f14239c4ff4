package io.coldgate.sql.stored;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Parenthesized;
import io.coldgate.sql.tree.Node;
import java.util.ArrayList;
import java.util.List;

/** Reads the lists of columns and of bounds that information_schema prints for partitions. */
public final class PrintedList {
    private PrintedList() {}

    /** The text of each entry. */
    public static List<String> entries(String list) {
        ParsedSql sql = ParsedSql.expression("(" + list + ")");
        return flattened(sql.root()).stream().map(sql::text).toList();
    }

    /**
     * The values of a partition's bound, with those of tuples in a row. A bound is read back from the catalog and goes into
     * SQL, so this throws unless each value is a literal, MAXVALUE or DEFAULT.
     */
    public static List<String> boundValues(String bound) {
        ParsedSql sql = ParsedSql.expression("(" + bound + ")");
        List<String> values = new ArrayList<>();
        for (Node value : flattened(sql.root())) {
            String text = sql.text(value);
            if (!PrintedDefault.isLiteral(value) && !text.equals("MAXVALUE") && !text.equals("DEFAULT")) {
                throw new ColdgateException("a partition's bound is not a list of literals: " + bound);
            }
            values.add(text);
        }
        return values;
    }

    private static List<Node> flattened(Node node) {
        return node instanceof Expression.Row || node instanceof Parenthesized
                ? node.children().stream()
                        .flatMap(child -> flattened(child).stream())
                        .toList()
                : List.of(node);
    }
}
