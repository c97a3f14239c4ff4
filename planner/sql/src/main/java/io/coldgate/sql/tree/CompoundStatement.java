package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement of the language in which routines, triggers and events are written. */
public interface CompoundStatement extends Node {
    /** Statements that run in order: a whole body, or the inside of a block, branch or loop. */
    record StatementList(Span span, List<Node> statements) implements CompoundStatement {
        @Override
        public List<Node> children() {
            return statements;
        }
    }

    /** {@code [label:] BEGIN ... END}. */
    record BlockStatement(Span span, @Nullable String label, StatementList body) implements CompoundStatement {
        @Override
        public List<Node> children() {
            return List.of(body);
        }
    }

    /** {@code DECLARE names type [DEFAULT value]}. */
    record VariableDeclaration(
            Span span,
            List<String> names,
            DataType type,
            @Nullable Expression value) implements CompoundStatement {
        @Override
        public List<Node> children() {
            return Children.of(type, value);
        }
    }

    /** {@code DECLARE name CONDITION FOR value}. */
    record ConditionDeclaration(Span span, String name, ConditionValue value) implements CompoundStatement {
        @Override
        public List<Node> children() {
            return List.of(value);
        }
    }

    /** {@code DECLARE name CURSOR FOR query}. */
    record CursorDeclaration(Span span, String name, Query query) implements CompoundStatement {
        @Override
        public List<Node> children() {
            return List.of(query);
        }
    }

    /**
     * {@code DECLARE action HANDLER FOR conditions statement}.
     *
     * @param action CONTINUE, EXIT or UNDO
     */
    record HandlerDeclaration(Span span, String action, List<ConditionValue> conditions, Node statement)
            implements CompoundStatement {
        @Override
        public List<Node> children() {
            return Children.of(conditions, statement);
        }
    }

    /** What a handler catches or a SIGNAL raises. */
    record ConditionValue(Span span, ConditionValue.Kind kind, String value) implements Node {
        /** A CLASS is SQLWARNING, SQLEXCEPTION or NOT FOUND. */
        public enum Kind {
            ERROR_CODE,
            SQLSTATE,
            CLASS,
            NAME
        }
    }

    /** IF with its ELSEIFs, or the CASE statement. At most one branch runs. */
    record ConditionalStatement(
            Span span,
            boolean isCase,
            @Nullable Expression subject,
            List<ConditionalBranch> branches,
            @Nullable StatementList otherwise)
            implements CompoundStatement {
        @Override
        public List<Node> children() {
            return Children.of(subject, branches, otherwise);
        }
    }

    /** {@code test THEN statements}. */
    record ConditionalBranch(Span span, Expression test, StatementList body) implements Node {
        @Override
        public List<Node> children() {
            return List.of(test, body);
        }
    }

    /**
     * A loop.
     *
     * @param test null for LOOP; for MariaDB's FOR, an {@link Opaque} node of its variable and range
     */
    record LoopStatement(
            Span span,
            @Nullable String label,
            LoopStatement.Kind kind,
            @Nullable Expression test,
            StatementList body) implements CompoundStatement {
        /** The word that starts it. */
        public enum Kind {
            LOOP,
            WHILE,
            REPEAT,
            FOR
        }

        @Override
        public List<Node> children() {
            return kind == LoopStatement.Kind.REPEAT ? Children.of(body, test) : Children.of(test, body);
        }
    }

    /** {@code LEAVE label} or {@code ITERATE label}. */
    record JumpStatement(Span span, boolean leaves, String label) implements CompoundStatement {}

    /** {@code RETURN value}. */
    record ReturnStatement(Span span, Expression value) implements CompoundStatement {
        @Override
        public List<Node> children() {
            return List.of(value);
        }
    }

    /**
     * SIGNAL or RESIGNAL.
     *
     * @param items the list after SET, in which each target is a word such as MESSAGE_TEXT
     */
    record SignalStatement(
            Span span, boolean again, @Nullable ConditionValue condition, List<Dml.Assignment> items)
            implements CompoundStatement {
        @Override
        public List<Node> children() {
            return Children.of(condition, items);
        }
    }

    /**
     * {@code OPEN cursor}, {@code FETCH cursor INTO targets} or {@code CLOSE cursor}.
     *
     * @param action OPEN, FETCH or CLOSE
     */
    record CursorStatement(Span span, String action, String cursor, Query.@Nullable Into into)
            implements CompoundStatement {
        @Override
        public List<Node> children() {
            return Children.of(into);
        }
    }

    /** {@code CALL procedure [(arguments)]}. */
    record CallStatement(Span span, Identifier procedure, List<Expression> arguments) implements CompoundStatement {
        @Override
        public List<Node> children() {
            return Children.of(procedure, arguments);
        }
    }
}
