package io.coldgate.jobs.stats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.coldgate.archive.catalog.TableTotals;
import io.coldgate.core.json.Json;
import io.coldgate.core.table.TableName;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SizeHistoryTest {
    private static final Instant START = Instant.parse("2025-01-01T00:00:00Z");
    private static final long GB = 1L << 30;

    private static TableTotals totals(
            long hotRows, long hotBytes, long archivedRows, long archiveBytes, boolean purged) {
        return new TableTotals(
                new TableName("app", "t"),
                hotRows,
                hotBytes,
                0,
                archivedRows,
                1,
                archiveBytes,
                purged ? archivedRows : 0,
                null,
                new TableTotals.TombstoneCount(0, 0, 0, 0));
    }

    @Test
    void fiveYearsStaySmallWithNoLargeGapAndThePastDaysCloseTogether() {
        SizeHistory history = SizeHistory.EMPTY;
        for (int quarter = 0; quarter <= 5 * 365 * 4; quarter++) {
            history = history.plus(
                    totals(1000, 900 * GB + quarter, 0, 100 * GB, false), START.plus(Duration.ofHours(6L * quarter)));
        }

        List<SizeHistory.Point> points = history.points();
        List<Duration> gaps = IntStream.range(1, points.size())
                .mapToObj(i -> Duration.ofSeconds(
                        points.get(i).at() - points.get(i - 1).at()))
                .toList();
        assertThat(Json.bytes(history).length).isLessThan(12 << 10);
        assertThat(points.get(0).at()).isEqualTo(START.getEpochSecond());
        assertThat(gaps).allMatch(gap -> gap.toDays() < 45);
        assertThat(gaps.subList(gaps.size() - 3, gaps.size())).allMatch(gap -> gap.toHours() <= 24);
    }

    @Test
    void aSteadyTableIsSeldomWrittenDown() {
        SizeHistory history = SizeHistory.EMPTY.plus(totals(1000, GB, 0, 0, false), START);
        Duration minute = Duration.ofMinutes(1);

        assertThat(history.wants(totals(1001, GB + 1000, 0, 0, false), START.plusSeconds(3600), minute))
                .isFalse();
        assertThat(history.wants(totals(1001, GB + 1000, 0, 0, false), START.plusSeconds(6 * 3600), minute))
                .isTrue();
        assertThat(history.wants(totals(1000, GB, 0, 1, false), START.plusSeconds(59), minute))
                .isFalse();
        assertThat(history.wants(totals(1000, GB, 0, 1, false), START.plusSeconds(60), minute))
                .isTrue();
    }

    @Test
    void theSavingGoesByTheRowsSizeBeforeThePurge() {
        TableTotals unreclaimed = totals(10, 100 * GB, 990, 10 * GB, true);
        SizeHistory history = SizeHistory.EMPTY
                .plus(totals(1000, 100 * GB, 0, 0, false), START)
                .plus(unreclaimed, START.plusSeconds(60));

        assertThat(history.monthlySavingDollars(unreclaimed)).isCloseTo(99 * 0.115 - 10 * 0.023, within(1e-6));
        assertThat(SizeHistory.EMPTY.monthlySavingDollars(totals(0, GB, 990, GB, true)))
                .isNull();
    }
}
