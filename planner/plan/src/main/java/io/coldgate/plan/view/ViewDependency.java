package io.coldgate.plan.view;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.TableExpression.Join;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A table whose changes can change a view. Positions are those of a row image.
 *
 * @param read the columns that the query may use
 * @param routes one for each use of the table in the query
 * @param deletesCascade whether deleting a row changes rows that the view reads, with no event and no way to their keys
 * @param updatesCascade the columns whose update does
 */
public record ViewDependency(
        TableName table,
        int columns,
        BitSet read,
        List<KeyLookupPath> routes,
        boolean deletesCascade,
        BitSet updatesCascade) {
    static List<ViewDependency> all(ViewDictionary dictionary, ViewQuery query, JoinEqualities links) {
        Map<TableName, ViewSourceTable> tables = new LinkedHashMap<>();
        query.sources().values().forEach(source -> tables.put(source.live().name(), source));
        List<ServerObjects.ForeignKey> unseen = unseenCascades(dictionary, query, links);
        unseen.forEach(
                key -> dictionary.table(key.parent()).ifPresent(parent -> tables.putIfAbsent(key.parent(), parent)));
        List<ViewDependency> watches = new ArrayList<>();
        tables.forEach((name, source) -> {
            List<TableRef> uses = usesOf(query, name);
            List<ServerObjects.ForeignKey> children =
                    unseen.stream().filter(key -> key.parent().equals(name)).toList();
            BitSet referenced = new BitSet();
            children.stream()
                    .filter(key -> key.onUpdate() != ServerObjects.Rule.RESTRICT)
                    .forEach(key -> key.parentColumns().forEach(column -> referenced.set(source.position(column))));
            watches.add(new ViewDependency(
                    name,
                    source.names().size(),
                    read(query, source, uses),
                    uses.stream().map(links::route).toList(),
                    children.stream().anyMatch(key -> key.onDelete() != ServerObjects.Rule.RESTRICT),
                    referenced));
        });
        return watches;
    }

    private static List<TableRef> usesOf(ViewQuery query, TableName table) {
        return query.sources().keySet().stream()
                .filter(use -> query.source(use).live().name().equals(table))
                .toList();
    }

    /**
     * The cascades that reach the table. The binlog has no events for the rows that InnoDB changes by a cascade, so
     * such a change must be inferred from the event for the parent row.
     */
    private static List<ServerObjects.ForeignKey> unseenCascades(
            ViewDictionary dictionary, ViewQuery query, JoinEqualities links) {
        List<ServerObjects.ForeignKey> cascading = dictionary.foreignKeys().stream()
                .filter(ServerObjects.ForeignKey::cascades)
                .toList();
        List<ServerObjects.ForeignKey> unseen = new ArrayList<>(cascading.stream()
                .filter(key -> !usesOf(query, key.child()).stream()
                        .allMatch(use -> links.follow(key, use, below(key.parent(), cascading))))
                .toList());
        for (int i = 0; i < unseen.size(); i++) {
            TableName parent = unseen.get(i).parent();
            unseen.addAll(cascading.stream()
                    .filter(key -> key.child().equals(parent) && !unseen.contains(key))
                    .toList());
        }
        return unseen;
    }

    private static Set<TableName> below(TableName parent, List<ServerObjects.ForeignKey> cascading) {
        Set<TableName> reached = new HashSet<>();
        for (Deque<TableName> open = new ArrayDeque<>(List.of(parent)); !open.isEmpty(); ) {
            TableName table = open.pop();
            for (ServerObjects.ForeignKey key : cascading) {
                if (key.parent().equals(table) && reached.add(key.child())) {
                    open.add(key.child());
                }
            }
        }
        return reached;
    }

    /**
     * The positions of the table's columns that the query may read. Columns are matched by name alone, so {@code
     * other.id} counts as a read of this table's {@code id} too.
     */
    private static BitSet read(ViewQuery query, ViewSourceTable source, List<TableRef> uses) {
        BitSet read = new BitSet();
        Node root = query.sql().root();
        Stream.concat(
                        root.all(ColumnRef.class).stream().map(ColumnRef::name),
                        root.all(Join.class).stream().flatMap(join -> join.using().stream()))
                .mapToInt(source::position)
                .filter(position -> position >= 0)
                .forEach(read::set);
        if (source.live().virtualColumns().keySet().stream().anyMatch(column -> read.get(source.position(column)))
                || uses.stream().map(TableRef::block).anyMatch(ViewQuery::selectsStar)) {
            read.set(0, source.names().size());
        }
        return read;
    }
}
