package io.coldgate.sql.testing;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.tree.CompoundStatement.BlockStatement;
import io.coldgate.sql.tree.CompoundStatement.LoopStatement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Parenthesized;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.Into;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.SessionCommand.Do;
import io.coldgate.sql.tree.SessionCommand.Explain;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import io.coldgate.sql.tree.TableExpression.NestedTables;

/** What holds for the tree of any text, valid or not. It needs no test library, so that the fuzzer can use it. */
public final class TreeInvariants {
    private TreeInvariants() {}

    /** Throws an {@link AssertionError} that says which one is broken. */
    public static void check(Tokens tokens, Node root) {
        require(root.span().equals(new Span(0, tokens.size())), "the root covers the text", root);
        checkBelow(tokens, root);
    }

    private static void checkBelow(Tokens tokens, Node node) {
        int at = node.span().from();
        Node previous = null;
        for (Node child : node.children()) {
            // An opaque node lists a name twice if it may be a table or a column.
            boolean twice = node instanceof Opaque
                    && previous instanceof Identifier
                    && previous.span().from() == child.span().from();
            require(node.contains(child), "a child lies within its parent", child);
            require(twice || child.span().from() >= at, "children are in order, and do not overlap", child);
            checkOwnTokens(tokens, node, at, child.span().from());
            checkBelow(tokens, child);
            at = child.span().to();
            previous = child;
        }
        checkOwnTokens(tokens, node, at, node.span().to());
    }

    /** The tokens that no child covers must hide no query, parameter or name. */
    private static void checkOwnTokens(Tokens tokens, Node node, int from, int to) {
        for (int i = from; i < to; i++) {
            Token token = tokens.get(i);
            if (token.is("SELECT") && tokens.get(i - 1).is("(")) {
                require(
                        node instanceof Opaque opaque ? opaque.hidesQuery() : node instanceof Select,
                        "no subquery is lost",
                        node);
            } else if (token.kind() == Token.Kind.QUOTED_NAME && !dropsNames(node)) {
                String name = token.name(tokens.dialect());
                require(
                        !(node instanceof Opaque) && (node.toString().contains(name) || node instanceof Variable),
                        "no name is lost",
                        node);
            }
        }
    }

    /** These skip words that name no table or column: indexes, options, end labels, the aliases of DO, or the word after ODBC's brace. */
    private static boolean dropsNames(Node node) {
        return (node instanceof NamedTable table && table.hinted())
                || (node instanceof Into into && into.targets().isEmpty())
                || (node instanceof Call call && call.is("JSON_TABLE"))
                || node instanceof Explain
                || node instanceof Do
                || node instanceof BlockStatement
                || node instanceof LoopStatement
                || node instanceof NestedTables
                || node instanceof Parenthesized;
    }

    private static void require(boolean condition, String invariant, Node node) {
        if (!condition) {
            throw new AssertionError("expected that " + invariant + ": " + node);
        }
    }
}
