package io.coldgate.gateway.cli;

import io.coldgate.archive.shard.TableNameResolver;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.TableName;
import java.util.List;
import java.util.function.Function;

/** Matches the table names that were typed against a shard's tables, by that server's rules for the case of names. */
record TableChooser(TableNameResolver names, List<TableSettings> configured) {
    static TableChooser of(Server server, List<TableSettings> configured) {
        TableNameResolver names = TableNameResolver.of(server);
        return new TableChooser(names, names.resolve(configured));
    }

    /** A name that is typed without a schema matches in any schema. */
    boolean means(String typed, TableName table) {
        return names.same(TableName.parse(typed).orElse(new TableName(table.schema(), typed)), table);
    }

    /**
     * The tables that were typed, or all of them if none was.
     *
     * @param problem ends the message for a name that matches no table
     */
    <T> List<T> choose(List<String> typed, List<T> all, Function<T, TableName> nameOf, String problem) {
        if (typed.isEmpty()) {
            return all;
        }
        return typed.stream()
                .flatMap(name -> {
                    List<T> found = all.stream()
                            .filter(table -> means(name, nameOf.apply(table)))
                            .toList();
                    if (found.size() != 1) {
                        throw new ConfigurationException(name + " "
                                + (found.isEmpty() ? problem : "is in several schemas; write it as schema.table"));
                    }
                    return found.stream();
                })
                .distinct()
                .toList();
    }
}
