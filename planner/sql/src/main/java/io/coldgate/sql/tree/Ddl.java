package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that defines, changes or removes a table or another object. */
public interface Ddl extends Node {
    /**
     * CREATE TABLE.
     *
     * @param replaces whether it has MariaDB's OR REPLACE
     * @param clauses its columns, keys and options, each a {@link TableClause} or {@link Opaque}
     * @param query where its first rows come from; {@link Opaque} if that cannot be read
     */
    record CreateTable(
            Span span,
            boolean replaces,
            boolean temporary,
            Identifier table,
            List<Node> clauses,
            @Nullable Query query) implements Ddl {
        @Override
        public List<Node> children() {
            return Children.of(table, clauses, query);
        }
    }

    /** MariaDB's CREATE SEQUENCE. Sequences and tables share their names. */
    record CreateSequence(Span span, boolean replaces, boolean temporary, Identifier name) implements Ddl {
        @Override
        public List<Node> children() {
            return List.of(name);
        }
    }

    /** A statement that changes the definition of one table. */
    interface TableChange extends Ddl {
        Identifier table();
    }

    /**
     * ALTER TABLE.
     *
     * @param clauses each a {@link TableClause} or {@link Opaque}
     */
    record AlterTable(Span span, boolean ignore, Identifier table, List<Node> clauses) implements TableChange {
        @Override
        public List<Node> children() {
            return Children.of(table, clauses);
        }
    }

    /** CREATE INDEX. MariaDB's OR REPLACE first drops any index of the same name. */
    record CreateIndex(
            Span span, boolean replaces, boolean unique, String name, Identifier table, List<TableClause.KeyPart> parts)
            implements TableChange {
        @Override
        public List<Node> children() {
            return Children.of(table, parts);
        }
    }

    /** DROP INDEX. */
    record DropIndex(Span span, String name, Identifier table) implements TableChange {
        @Override
        public List<Node> children() {
            return List.of(table);
        }
    }

    /** DROP TABLE. */
    record DropTable(Span span, boolean temporary, List<Identifier> tables) implements Ddl {
        @Override
        public List<Node> children() {
            return Children.of(tables);
        }
    }

    /** RENAME TABLE. The server takes the steps in order. */
    record RenameTable(Span span, List<RenameStep> steps) implements Ddl {
        @Override
        public List<Node> children() {
            return Children.of(steps);
        }
    }

    /** {@code from TO to}. */
    record RenameStep(Span span, Identifier from, Identifier to) implements Node {
        @Override
        public List<Node> children() {
            return List.of(from, to);
        }
    }

    /** TRUNCATE TABLE. */
    record TruncateTable(Span span, Identifier table) implements Ddl {
        @Override
        public List<Node> children() {
            return List.of(table);
        }
    }

    /** OPTIMIZE TABLE. */
    record OptimizeTable(Span span, List<Identifier> tables) implements Ddl {
        @Override
        public List<Node> children() {
            return Children.of(tables);
        }
    }

    /** DROP DATABASE, or MariaDB's CREATE OR REPLACE DATABASE, which drops it first. */
    record DropDatabase(Span span, String name) implements Ddl {}

    /**
     * CREATE or ALTER of a view, a routine, a trigger or an event.
     *
     * @param table the table that a trigger is on
     * @param body all that follows the name, or a trigger's FOR EACH ROW
     */
    record ProgramDefinition(
            Span span, Kind kind, Identifier name, @Nullable Identifier table, Opaque body) implements Ddl {
        /** The kinds of stored SQL. */
        public enum Kind {
            VIEW,
            FUNCTION,
            PROCEDURE,
            TRIGGER,
            EVENT
        }

        @Override
        public List<Node> children() {
            return Children.of(name, table, body);
        }
    }

    /**
     * DDL that defines no table and no stored program, such as DROP VIEW or CREATE USER.
     *
     * @param object the word for its kind of object, or empty if the parser knows none of its words
     */
    record OtherDdl(Span span, String object, Opaque rest) implements Ddl {
        @Override
        public List<Node> children() {
            return List.of(rest);
        }
    }
}
