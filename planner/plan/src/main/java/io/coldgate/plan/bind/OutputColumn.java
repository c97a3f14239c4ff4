package io.coldgate.plan.bind;

import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.tree.Query.SelectItem;
import org.jspecify.annotations.Nullable;

/**
 * A column of a block's result.
 *
 * @param item the entry of the select list that gives it
 * @param starred the table's column, if that entry is a star
 */
public record OutputColumn(
        QueryBlock block,
        String name,
        SelectItem item,
        @Nullable TableColumn starred) implements Binding {}
