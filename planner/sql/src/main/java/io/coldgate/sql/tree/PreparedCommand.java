package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import java.util.List;

/** A statement of SQL's own syntax for prepared statements. */
public interface PreparedCommand extends Node {
    /** {@code PREPARE name FROM source}. */
    record Prepare(Span span, String name, Expression source) implements PreparedCommand {
        @Override
        public List<Node> children() {
            return List.of(source);
        }
    }

    /** Either form of EXECUTE. */
    interface Execute extends PreparedCommand {
        /** The values after USING. */
        List<Expression> arguments();
    }

    /** {@code EXECUTE name [USING arguments]}. */
    record ExecuteNamed(Span span, String name, List<Expression> arguments) implements Execute {
        @Override
        public List<Node> children() {
            return Children.of(arguments);
        }
    }

    /** MariaDB's {@code EXECUTE IMMEDIATE source [USING arguments]}. */
    record ExecuteImmediate(Span span, Expression source, List<Expression> arguments) implements Execute {
        @Override
        public List<Node> children() {
            return Children.of(source, arguments);
        }
    }

    /** DEALLOCATE PREPARE or DROP PREPARE. */
    record Deallocate(Span span, String name) implements PreparedCommand {}
}
