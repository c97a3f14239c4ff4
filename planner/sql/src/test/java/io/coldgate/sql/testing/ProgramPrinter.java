package io.coldgate.sql.testing;

import static io.coldgate.sql.testing.TreePrinter.name;
import static java.util.stream.Collectors.joining;

import io.coldgate.sql.tree.CompoundStatement;
import io.coldgate.sql.tree.CompoundStatement.BlockStatement;
import io.coldgate.sql.tree.CompoundStatement.CallStatement;
import io.coldgate.sql.tree.CompoundStatement.ConditionDeclaration;
import io.coldgate.sql.tree.CompoundStatement.ConditionValue;
import io.coldgate.sql.tree.CompoundStatement.ConditionalStatement;
import io.coldgate.sql.tree.CompoundStatement.CursorDeclaration;
import io.coldgate.sql.tree.CompoundStatement.CursorStatement;
import io.coldgate.sql.tree.CompoundStatement.HandlerDeclaration;
import io.coldgate.sql.tree.CompoundStatement.JumpStatement;
import io.coldgate.sql.tree.CompoundStatement.LoopStatement;
import io.coldgate.sql.tree.CompoundStatement.ReturnStatement;
import io.coldgate.sql.tree.CompoundStatement.SignalStatement;
import io.coldgate.sql.tree.CompoundStatement.StatementList;
import io.coldgate.sql.tree.CompoundStatement.VariableDeclaration;
import org.jspecify.annotations.Nullable;

/** The part of {@link TreePrinter} that writes the statements of stored programs. */
final class ProgramPrinter {
    private final TreePrinter out;

    ProgramPrinter(TreePrinter out) {
        this.out = out;
    }

    String print(CompoundStatement node) {
        if (node instanceof StatementList list) {
            return list.statements().stream()
                    .map(each -> out.print(each) + "; ")
                    .collect(joining());
        } else if (node instanceof BlockStatement block) {
            return label(block.label()) + "BEGIN " + print(block.body()) + "END";
        } else if (node instanceof ConditionalStatement choice) {
            return conditional(choice);
        } else if (node instanceof LoopStatement loop) {
            return label(loop.label()) + loop(loop) + "END " + loop.kind();
        } else if (node instanceof JumpStatement jump) {
            return (jump.leaves() ? "LEAVE " : "ITERATE ") + name(jump.label());
        } else if (node instanceof ReturnStatement result) {
            return "RETURN " + out.print(result.value());
        } else if (node instanceof SignalStatement signal) {
            return (signal.again() ? "RESIGNAL" : "SIGNAL")
                    + (signal.condition() == null ? "" : " " + condition(signal.condition()))
                    + out.clause("SET", signal.items());
        } else if (node instanceof CursorStatement cursor) {
            return cursor.action() + " " + name(cursor.cursor())
                    + (cursor.into() == null
                            ? ""
                            : out.clause("INTO", cursor.into().targets()));
        } else if (node instanceof CallStatement call) {
            return "CALL " + out.print(call.procedure()) + "(" + out.list(call.arguments()) + ")";
        }
        return "DECLARE " + declaration(node);
    }

    private String conditional(ConditionalStatement node) {
        String opening = node.isCase()
                ? "CASE " + (node.subject() == null ? "" : out.print(node.subject()) + " ") + "WHEN "
                : "IF ";
        return node.branches().stream()
                        .map(branch -> out.print(branch.test()) + " THEN " + print(branch.body()))
                        .collect(joining(node.isCase() ? "WHEN " : "ELSEIF ", opening, ""))
                + (node.otherwise() == null ? "" : "ELSE " + print(node.otherwise()))
                + (node.isCase() ? "END CASE" : "END IF");
    }

    private String loop(LoopStatement loop) {
        String body = print(loop.body());
        return switch (loop.kind()) {
            case LOOP -> "LOOP " + body;
            case REPEAT -> "REPEAT " + body + "UNTIL " + out.print(loop.test()) + " ";
            case WHILE, FOR -> loop.kind() + " " + out.print(loop.test()) + " DO " + body;
        };
    }

    private String declaration(CompoundStatement node) {
        if (node instanceof VariableDeclaration variables) {
            return variables.names().stream().map(TreePrinter::name).collect(joining(", ")) + " "
                    + new ExpressionPrinter(out).type(variables.type())
                    + out.clause("DEFAULT", variables.value());
        } else if (node instanceof ConditionDeclaration condition) {
            return name(condition.name()) + " CONDITION FOR " + condition(condition.value());
        } else if (node instanceof CursorDeclaration cursor) {
            return name(cursor.name()) + " CURSOR FOR " + out.print(cursor.query());
        }
        HandlerDeclaration handler = (HandlerDeclaration) node;
        return handler.action() + " HANDLER FOR "
                + handler.conditions().stream().map(ProgramPrinter::condition).collect(joining(", ")) + " "
                + out.print(handler.statement());
    }

    private static String condition(ConditionValue condition) {
        return switch (condition.kind()) {
            case SQLSTATE -> "SQLSTATE '" + condition.value() + "'";
            case NAME -> name(condition.value());
            case ERROR_CODE, CLASS -> condition.value();
        };
    }

    private static String label(@Nullable String label) {
        return label == null ? "" : name(label) + ": ";
    }
}
