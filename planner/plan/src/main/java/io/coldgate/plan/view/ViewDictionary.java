package io.coldgate.plan.view;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import java.util.List;
import java.util.Optional;

/** What planning a view asks of the server that will keep it. Calls block. */
public interface ViewDictionary {
    boolean namesIgnoreCase();

    /** The names of a schema's stored functions, in lower case. */
    List<String> storedFunctions(String schema);

    /** Empty if there is no such table. */
    Optional<ViewSourceTable> table(TableName name);

    List<ServerObjects.ForeignKey> foreignKeys();

    /** The types that the server would give the query's result in a table, without those that Coldgate cannot copy. */
    List<Column> resultColumns(ViewSettings view, String query);
}
