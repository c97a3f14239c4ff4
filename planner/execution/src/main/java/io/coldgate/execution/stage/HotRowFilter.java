package io.coldgate.execution.stage;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.session.SessionState;
import java.util.List;
import java.util.stream.Stream;

/** Writes a table's filters as a condition on its hot rows. */
public final class HotRowFilter {
    private HotRowFilter() {}

    /** It leaves out a filter on a TIMESTAMP if the session's time zone gives that no literal. */
    public static String sql(List<Filter> filters, ArchiveHandle archive, SessionState state) {
        Filter expressible = Filter.and(filters.stream()
                .flatMap(filter -> filter instanceof Filter.And and ? and.parts().stream() : Stream.of(filter))
                .filter(filter -> state.zone() != null
                        || filter.columns().noneMatch(column -> column.type().family() == TypeFamily.TIMESTAMP))
                .toList());
        return expressible.sql(state.zoneOrUtc()) + archive.andStillHot(state.zone());
    }
}
