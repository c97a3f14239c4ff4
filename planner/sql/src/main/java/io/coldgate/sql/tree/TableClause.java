package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A clause of CREATE TABLE or ALTER TABLE. */
public interface TableClause extends Node {
    /** A primary key or an index. A primary key is unique. */
    record KeyDefinition(Span span, boolean primary, boolean unique, List<KeyPart> parts) implements TableClause {
        @Override
        public List<Node> children() {
            return Children.of(parts);
        }
    }

    /**
     * A part of a key: either a column or an expression.
     *
     * @param prefix whether the key holds only the start of the column
     */
    record KeyPart(
            Span span,
            @Nullable String column,
            boolean prefix,
            @Nullable Expression expression) implements Node {
        @Override
        public List<Node> children() {
            return Children.of(expression);
        }
    }

    /** {@code FOREIGN KEY (columns) REFERENCES ...}. */
    record ForeignKeyDefinition(Span span, List<KeyPart> parts, References references) implements TableClause {
        @Override
        public List<Node> children() {
            return Children.of(parts, references);
        }
    }

    /**
     * The parent of a foreign key.
     *
     * @param cascades whether a change to the parent changes the child, by CASCADE or SET NULL
     */
    record References(Span span, Identifier table, boolean cascades) implements Node {
        @Override
        public List<Node> children() {
            return List.of(table);
        }
    }

    /** {@code [CONSTRAINT name] CHECK (condition) [[NOT] ENFORCED]}, of a table or of a column. */
    record CheckConstraint(Span span, Expression condition, boolean enforced) implements TableClause {
        @Override
        public List<Node> children() {
            return List.of(condition);
        }
    }

    /** {@code LIKE table} in CREATE TABLE. */
    record LikeTable(Span span, Identifier table) implements TableClause {
        @Override
        public List<Node> children() {
            return List.of(table);
        }
    }

    /** ADD of a column, a key or a constraint, or of a list of them in parentheses. */
    record AddElements(Span span, boolean ifNotExists, List<Node> elements) implements TableClause {
        @Override
        public List<Node> children() {
            return elements;
        }
    }

    /** CHANGE or MODIFY. The definition has the column's new name. */
    record ChangeColumn(Span span, String column, ColumnDefinition definition) implements TableClause {
        @Override
        public List<Node> children() {
            return List.of(definition);
        }
    }

    /** {@code RENAME COLUMN column TO newName}. */
    record RenameColumn(Span span, String column, String newName) implements TableClause {}

    /** ALTER COLUMN, which changes either the column's default or its visibility. */
    record AlterColumn(
            Span span,
            String column,
            boolean changesDefault,
            @Nullable Expression newDefault) implements TableClause {
        @Override
        public List<Node> children() {
            return Children.of(newDefault);
        }
    }

    /** DROP COLUMN. */
    record DropColumn(Span span, String column) implements TableClause {}

    /** DROP INDEX, or DROP CONSTRAINT, which may name a unique key. The primary key's name is PRIMARY. */
    record DropKey(Span span, String name) implements TableClause {}

    /** {@code ALTER CHECK name [NOT] ENFORCED}. */
    record AlterCheck(Span span, String name, boolean enforced) implements TableClause {}

    /** {@code RENAME TO table}. */
    record RenameTo(Span span, Identifier table) implements TableClause {
        @Override
        public List<Node> children() {
            return List.of(table);
        }
    }

    /**
     * {@code PARTITION BY method ...}.
     *
     * @param method a word such as RANGE, LIST, HASH or KEY
     * @param defaultPartition the name of MariaDB's DEFAULT partition
     */
    record PartitionBy(Span span, String method, @Nullable String defaultPartition) implements TableClause {}

    /**
     * An operation on partitions.
     *
     * @param verb such as DROP, REORGANIZE or EXCHANGE; REMOVE for REMOVE PARTITIONING
     * @param listsValues whether it defines a partition by VALUES IN
     * @param table the table that a partition is exchanged with, or converted to or from
     */
    record PartitionOperation(
            Span span,
            String verb,
            boolean listsValues,
            @Nullable Identifier table) implements TableClause {
        @Override
        public List<Node> children() {
            return Children.of(table);
        }
    }

    /**
     * An option such as {@code ENGINE = InnoDB}, or a clause of which only the keywords matter, such as DROP FOREIGN KEY.
     * A word that the grammar does not know is an option too, so it does not hide the options after it.
     *
     * @param keyword its words in upper case, with {@code CHARSET} for CHARACTER SET; empty if its name is in quotes
     * @param name its value, if that is a word or a string
     * @param number its value, if that is a number
     */
    record TableOption(Span span, String keyword, @Nullable String name, Expression.@Nullable Literal number)
            implements TableClause {
        @Override
        public List<Node> children() {
            return Children.of(number);
        }
    }
}
