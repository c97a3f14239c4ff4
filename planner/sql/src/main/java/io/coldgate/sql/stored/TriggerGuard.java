package io.coldgate.sql.stored;

import io.coldgate.sql.tree.CompoundStatement.BlockStatement;
import io.coldgate.sql.tree.CompoundStatement.ConditionalStatement;
import io.coldgate.sql.tree.CompoundStatement.StatementList;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Node;

/** Recognises a trigger that does nothing while a user variable is set. */
public final class TriggerGuard {
    private TriggerGuard() {}

    /** Whether the body is one {@code IF @variable IS NULL THEN ... END IF} with no other branch. */
    public static boolean isGuarded(String body, String variable) {
        ParsedProgram program = ParsedProgram.of(body);
        return !program.hasExecutableComment()
                && unwrapped(program.root()) instanceof ConditionalStatement guard
                && guard.branches().size() == 1
                && guard.otherwise() == null
                && guard.branches().get(0).test().unwrapped() instanceof Is test
                && test.value() == Literal.Kind.NULL
                && !test.negated()
                && test.subject().unwrapped() instanceof Variable tested
                && !tested.system()
                && variable.equalsIgnoreCase("@" + tested.name())
                // A CASE with no branch to take is an error.
                && !guard.isCase();
    }

    /** The statement without the blocks that hold nothing else. */
    private static Node unwrapped(Node node) {
        return (node instanceof StatementList || node instanceof BlockStatement)
                        && node.children().size() == 1
                ? unwrapped(node.children().get(0))
                : node;
    }
}
