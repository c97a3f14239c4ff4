package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Expression.Literal;
import java.util.List;

/** A statement that inspects or controls the server, and neither reads nor changes a table's rows. */
public interface AdminCommand extends Node {
    /** {@code SHOW [GLOBAL | SESSION] STATUS LIKE pattern}. */
    record ShowStatus(Span span, boolean global, Literal pattern) implements AdminCommand {
        @Override
        public List<Node> children() {
            return List.of(pattern);
        }
    }

    /** LOCK TABLES. */
    record LockTables(Span span, List<LockedTable> locks) implements AdminCommand {
        @Override
        public List<Node> children() {
            return Children.of(locks);
        }
    }

    /** A table with its alias and its kind of lock. */
    record LockedTable(Span span, Identifier table, boolean write) implements Node {
        @Override
        public List<Node> children() {
            return List.of(table);
        }
    }

    /** {@code KILL [CONNECTION | QUERY] id}. MariaDB's KILL USER and KILL QUERY ID name no connection, and are opaque. */
    record Kill(Span span, Expression connectionId) implements AdminCommand {
        @Override
        public List<Node> children() {
            return List.of(connectionId);
        }
    }

    /** ANALYZE TABLE, which only gathers statistics. */
    record AnalyzeTable(Span span, List<Identifier> tables) implements AdminCommand {
        @Override
        public List<Node> children() {
            return Children.of(tables);
        }
    }
}
