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
     * @param clauses its columns, keys and options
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
}
