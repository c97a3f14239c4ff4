package io.coldgate.execution.read;

import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.table.Column;
import java.util.List;

/**
 * How one use of an archived table would be read.
 *
 * @param finish who does the rest of the statement, and with what
 */
public record ExplainRow(ArchiveHandle archive, String path, Filter filter, List<Column> columns, String finish) {}
