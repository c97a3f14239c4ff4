package io.coldgate.planner.read;

import io.coldgate.planner.route.Archive;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.table.Column;
import java.util.List;

/**
 * How one use of an archived table would be read.
 *
 * @param finish who does the rest of the statement, and with what
 */
public record Explanation(Archive archive, String path, Filter filter, List<Column> columns, String finish) {}
