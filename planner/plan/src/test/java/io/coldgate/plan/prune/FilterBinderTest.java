package io.coldgate.plan.prune;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.model.UnboundFilter;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the tests against a server cannot reach. Theirs has no named time zones. */
class FilterBinderTest {
    @Test
    void aTimestampIsPrunedByItsPrefixInAZoneWithoutAFixedOffset() {
        Column stamp = new Column(0, 0, "stamp", ColumnType.of("timestamp"), true, false);
        FilterBinder.Bound bound = new FilterBinder(column -> ValueOrder.Natural.SIGNED, null)
                .bind(
                        new UnboundFilter.Like(stamp, false, 0, null),
                        List.of(new Constant.Text("2025-03%", "utf8mb4", null)));
        assertThat(bound.exact()).isFalse();
        assertThat(bound.filter().sql(ZoneOffset.UTC))
                .isEqualTo("`stamp` >= '2025-02-28 00:00:00' AND `stamp` <= '2025-04-02 00:00:00'");
    }

    @Test
    void anOffsetMayMoveATimeEitherWayInAZoneWithoutAFixedOffset() {
        Column at = new Column(0, 0, "at", ColumnType.of("datetime"), true, false);
        FilterBinder.Bound bound = new FilterBinder(column -> ValueOrder.Natural.SIGNED, null)
                .compare(at, Comparison.EQUAL, new Constant.Text("2025-03-02T00:00:00+01:00", "utf8mb4", null));
        assertThat(bound.filter().sql(ZoneOffset.UTC))
                .isEqualTo("`at` >= '2025-03-01 08:00:00' AND `at` <= '2025-03-02 14:00:01'");
    }

    @Test
    void aVariableInAnotherCollationDecidesHowAllOfAListIsCompared() {
        Column name = new Column(
                0,
                0,
                "name",
                ColumnType.parse("varchar(9)", "utf8mb4_general_ci").orElseThrow(),
                true,
                false);
        UnboundFilter notIn = new UnboundFilter.Junction(
                true,
                List.of(
                        new UnboundFilter.Compared(name, Comparison.NOT_EQUAL, 0),
                        new UnboundFilter.Compared(name, Comparison.NOT_EQUAL, 1)));
        List<Constant> values =
                List.of(new Constant.Text("a", "utf8mb4", null), new Constant.Text("b", "utf8mb4", "utf8mb4_bin"));
        assertThat(new FilterBinder(column -> ValueOrder.Natural.BYTES, null).bind(notIn, values))
                .isEqualTo(FilterBinder.Bound.UNKNOWN);
    }
}
