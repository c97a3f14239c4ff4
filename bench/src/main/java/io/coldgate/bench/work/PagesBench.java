package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.DatasetCopy;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Link;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.RunningGateway;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * List pages whose answers are hot, through a gateway for each size of the table, and in InnoDB directly. InnoDB has {@code
 * --rows} rows beside every size: more would take long to load, and could only slow it.
 */
public final class PagesBench {
    private static final double MOST_RATIO = 3;
    private static final double ALWAYS_ENOUGH_MILLIS = 2;

    /** What still counts as flat. */
    private static final double LEEWAY = 1.25;

    /** One size of the table, with its gateway. */
    private record Side(long rows, MariaDb server, RunningGateway gateway) {}

    /** A page's times at the first size and at the last. */
    private record Growth(ListPage page, Samples first, Samples last) {
        double ratio() {
            return last.median() / first.median();
        }
    }

    private final BenchContext rig;
    private final MariaDb innoDb;
    private final Link link;
    private final List<Side> sides = new ArrayList<>();
    private final List<Growth> growths = new ArrayList<>();

    private PagesBench(BenchContext rig, MariaDb innoDb, Link link) {
        this.rig = rig;
        this.innoDb = innoDb;
        this.link = link;
    }

    public static void run(BenchContext rig) throws Exception {
        try (DatasetCopy whole = new ActivityTable(rig).inInnoDb()) {
            for (int delay : rig.variants().delaysMillis()) {
                try (Link link = new Link(whole.server(), delay)) {
                    link.startDelay(rig.report());
                    new PagesBench(rig, whole.server(), link)
                            .serveAndCompare(rig.variants().sizes(), delay);
                }
            }
        }
    }

    /** Starts a side for each size in turn, and compares them once all are running. */
    private void serveAndCompare(List<Integer> sizes, int delay) throws Exception {
        if (sizes.isEmpty()) {
            for (ListPage page : ListPage.values()) {
                compare(page);
            }
            reportGrowth();
            return;
        }
        try (DatasetCopy data = new ActivityTable(rig).archived(sizes.get(0));
                Link own = new Link(data.server(), delay);
                RunningGateway gateway = data.launcher(own).serve()) {
            own.copyDelay(link);
            sides.add(new Side(sizes.get(0) * rig.rows(), data.server(), gateway));
            serveAndCompare(sizes.subList(1, sizes.size()), delay);
        }
    }

    private void compare(ListPage page) throws Exception {
        List<List<List<String>>> answers = answers(page, innoDb);
        List<PageTimer> timers = new ArrayList<>();
        for (Side side : sides) {
            ResultCheck.require(page.label() + ", from the hot rows alone", answers, answers(page, side.server()));
            timers.add(new PageTimer(page, side.gateway().port(), answers));
        }
        PageTimer peer = new PageTimer(page, link.port(), answers);
        timers.add(peer);
        List<Samples> times = rig.rounds().warmed(page.label(), timers.toArray(PageTimer[]::new));
        if (peer.failure() != null) {
            throw new IOException("InnoDB did not answer " + page.label() + ": " + peer.failure());
        }
        Samples theirs = times.get(sides.size());
        Target target = Target.timeOrMillis(MOST_RATIO, ALWAYS_ENOUGH_MILLIS, theirs.median());
        for (int i = 0; i < sides.size(); i++) {
            String work = link.label(String.format(
                    Locale.ROOT, "%s, %,d rows", page.label(), sides.get(i).rows()));
            String failure = timers.get(i).failure();
            if (failure == null) {
                rig.report().compare(work, "InnoDB", "ms", times.get(i), theirs, target);
            } else {
                rig.report().miss(work, "InnoDB", "ms", failure, theirs, target);
            }
        }
        if (sides.size() > 1 && timers.stream().allMatch(timer -> timer.failure() == null)) {
            growths.add(new Growth(page, times.get(0), times.get(sides.size() - 1)));
        }
    }

    private static List<List<List<String>>> answers(ListPage page, MariaDb server) throws SQLException {
        List<List<List<String>>> answers = new ArrayList<>();
        try (JdbcClient direct = server.connect()) {
            while (answers.size() < page.variants()) {
                answers.add(page.ask(direct, answers.size()).rows());
            }
        }
        return answers;
    }

    private void reportGrowth() {
        growths.stream()
                .max(Comparator.comparingDouble(Growth::ratio))
                .ifPresent(worst -> rig.report()
                        .compare(
                                link.label(
                                        worst.page().label() + ", which grows most of " + growths.size() + " answered"),
                                String.format(
                                        Locale.ROOT,
                                        "the same on %,d rows",
                                        sides.get(0).rows()),
                                "ms",
                                worst.last(),
                                worst.first(),
                                Target.time(LEEWAY)));
    }
}
