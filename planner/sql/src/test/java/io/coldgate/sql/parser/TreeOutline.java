package io.coldgate.sql.parser;

import static java.util.stream.Collectors.joining;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.DataType;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;

/** Writes a tree briefly: each record with its parts, an expression in braces, and an opaque node in angle brackets. */
final class TreeOutline {
    private TreeOutline() {}

    static String show(Statement sql, Object part) throws ReflectiveOperationException {
        if (part instanceof Opaque opaque) {
            return "<" + sql.text(opaque).chars() + ">";
        } else if (part instanceof Expression || part instanceof Query) {
            return "{" + sql.text((Node) part).chars() + "}";
        } else if (part instanceof Identifier name) {
            return name.schema() == null ? name.name() : name.schema() + "." + name.name();
        } else if (part instanceof DataType type) {
            return sql.text(type).chars();
        } else if (!(part instanceof Node)) {
            return part.toString();
        }
        List<String> shown = new ArrayList<>();
        for (RecordComponent component : part.getClass().getRecordComponents()) {
            Object value = component.getAccessor().invoke(part);
            if (value instanceof Boolean flag) {
                shown.add(flag ? component.getName() : "");
            } else if (value instanceof List<?> items) {
                for (Object item : items) {
                    shown.add(show(sql, item));
                }
            } else if (value != null && !(value instanceof Span)) {
                shown.add(show(sql, value));
            }
        }
        return shown.stream()
                .filter(text -> !text.isEmpty())
                .collect(joining(" ", part.getClass().getSimpleName() + "(", ")"));
    }
}
