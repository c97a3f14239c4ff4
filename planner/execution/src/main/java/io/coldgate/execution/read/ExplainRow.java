package io.coldgate.execution.read;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.execution.table.ArchiveHandle;
import java.util.List;

/**
 * How one use of an archived table would be read.
 *
 * @param finish who does the rest of the statement, and with what
 */
public record ExplainRow(ArchiveHandle archive, String path, Filter filter, List<Column> columns, String finish) {}
