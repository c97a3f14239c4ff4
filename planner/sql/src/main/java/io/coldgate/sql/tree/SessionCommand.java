package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Expression.Variable;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A statement that sets variables, or that wraps another statement. */
public interface SessionCommand extends Node {
    /** {@code variable = value}. A name without {@code @} is a system variable. */
    record VariableSetting(Span span, Variable variable, Expression value) implements Node {
        @Override
        public List<Node> children() {
            return List.of(variable, value);
        }
    }

    /** SET with a list of settings. An entry such as {@code NAMES utf8mb4} is {@link Opaque}. */
    record SetVariables(Span span, List<Node> settings) implements SessionCommand {
        @Override
        public List<Node> children() {
            return settings;
        }
    }

    /** MariaDB's {@code SET STATEMENT settings FOR statement}. */
    record SetStatement(Span span, List<VariableSetting> settings, Node statement) implements SessionCommand {
        @Override
        public List<Node> children() {
            return Children.of(settings, statement);
        }
    }

    /**
     * {@code HANDLER name OPEN [AS alias]}, or the READ or CLOSE of a handler.
     *
     * @param action OPEN, READ or CLOSE
     */
    record HandlerCommand(
            Span span,
            Identifier name,
            String action,
            @Nullable String alias) implements SessionCommand {
        @Override
        public List<Node> children() {
            return List.of(name);
        }
    }

    /** {@code DO a, b}. */
    record Do(Span span, List<Expression> expressions) implements SessionCommand {
        @Override
        public List<Node> children() {
            return Children.of(expressions);
        }
    }

    /**
     * EXPLAIN of a statement, or MariaDB's ANALYZE of one.
     *
     * @param options the words before the statement, such as ANALYZE, FORMAT and INTO
     */
    record Explain(Span span, Set<String> options, Node statement) implements SessionCommand {
        @Override
        public List<Node> children() {
            return List.of(statement);
        }
    }
}
