package io.coldgate.sql.stored;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Variable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Finds the names in an expression. Those in unknown syntax count too. */
public final class NameScanner {
    /** A user variable, and its place in the text. */
    public record UserVariable(String name, int start, int end) {}

    private NameScanner() {}

    /** The names that may be columns. The set ignores case. */
    public static Set<String> names(String sql, ServerVersion version) {
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        names.addAll(columns(ParsedSql.expression(sql, version)));
        return names;
    }

    /** The columns of an expression that the server has printed, in order. */
    public static List<String> quotedNames(String printed) {
        return columns(ParsedSql.expression(printed));
    }

    private static List<String> columns(ParsedSql sql) {
        return sql.root().all(ColumnRef.class).stream().map(ColumnRef::name).toList();
    }

    /** The user variables that are written as {@code @name} or with backticks, in order. */
    public static List<UserVariable> userVariables(String text, ServerVersion version) {
        ParsedSql sql = ParsedSql.expression(text, version);
        List<UserVariable> variables = new ArrayList<>();
        for (Variable variable : sql.root().all(Variable.class)) {
            String typed = sql.typed(variable);
            if (typed.length() > 1 && "@'\"".indexOf(typed.charAt(1)) < 0) {
                // The tree has the name in lower case, and a message should show it as it was typed.
                String name = typed.charAt(1) == '`' && typed.endsWith("`") && typed.length() > 2
                        ? typed.substring(2, typed.length() - 1).replace("``", "`")
                        : typed.substring(1);
                int start = sql.offset(variable);
                variables.add(new UserVariable(name, start, start + typed.length()));
            }
        }
        return variables;
    }
}
