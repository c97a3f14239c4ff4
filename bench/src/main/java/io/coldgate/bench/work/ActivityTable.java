package io.coldgate.bench.work;

import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.DatasetCopy;
import io.coldgate.bench.rig.Datasets;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.Variants;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;

/**
 * The data sets of {@code activity.sql}. A row depends on its id alone, and every size ends with the same id. So a larger
 * table only has more old rows, and a page of new ones has the same answer at every size.
 */
final class ActivityTable {
    /** Without this, MariaDB reads and sorts a whole join in order to return its first 20 rows. */
    private static final String PREFER_ORDERED_JOINS = "--loose-optimizer-join-limit-pref-ratio=10";

    private static final long MAX_HOT_ROWS = 100_000;
    private static final int TENANTS = 500;
    private static final int USERS_PER_TENANT = 10;
    private static final long THREE_YEARS_MILLIS = 94_694_400_000L;
    private static final LocalDateTime END = LocalDateTime.of(2026, 1, 1, 0, 0);
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS", Locale.ROOT);
    private static final List<String> ACTIONS = List.of("update", "update", "update", "create", "delete", "comment");
    private static final List<String> VERBS = List.of("Review", "Approve", "Send", "Archive", "Draft", "Fix", "Plan");
    private static final List<String> NOUNS = List.of(
            "invoice",
            "contract",
            "roadmap",
            "budget",
            "report",
            "order",
            "ticket",
            "campaign",
            "survey",
            "release",
            "refund",
            "quote",
            "agenda",
            "backlog",
            "payroll",
            "shipment",
            "licence",
            "forecast",
            "audit",
            "proposal");
    private static final List<String> CLIENTS = List.of("web", "web", "web", "ios", "android", "api");

    private final BenchContext rig;
    private final long lastId;
    private final String entry;

    ActivityTable(BenchContext rig) {
        this.rig = rig;
        this.lastId = Variants.LARGEST_SIZE * rig.rows();
        long firstHotId = lastId - Math.min(rig.rows() / 4, MAX_HOT_ROWS) + 1;
        this.entry = "app.activity: {archive_when: created_at < '" + timeOf(firstHotId) + "', tenant: tenant_id}";
    }

    /** {@code --rows} rows, all in InnoDB. */
    DatasetCopy inInnoDb() throws IOException {
        return copy("activity-innodb", 1, (server, coldgate, csv) -> {
            try (JdbcClient direct = server.connect()) {
                direct.execute("LOAD DATA INFILE " + JdbcClient.literal(csv) + " INTO TABLE activity"
                        + " FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' ESCAPED BY '' IGNORE 1 LINES");
            }
        });
    }

    /** So many times {@code --rows} rows. A load writes the old ones straight to the archive, which spares InnoDB's time. */
    DatasetCopy archived(int size) throws IOException {
        return copy(
                "activity-" + size,
                size,
                (server, coldgate, csv) -> coldgate.run("load", "app.activity", csv.toString()));
    }

    private interface Loader {
        void load(MariaDb server, Launcher coldgate, Path csv) throws IOException, SQLException;
    }

    private DatasetCopy copy(String name, int size, Loader loader) throws IOException {
        Datasets.Filler filler = (server, coldgate) -> {
            server.load("app", "activity.sql", 0);
            Path csv = writeCsv(size * rig.rows());
            loader.load(server, coldgate, csv);
            Files.delete(csv);
            try (JdbcClient direct = server.connect()) {
                direct.execute("ANALYZE TABLE activity, users, tenants");
            }
        };
        return rig.data().copyOf(name, entry, filler, PREFER_ORDERED_JOINS);
    }

    private Path writeCsv(long rows) throws IOException {
        Path csv = rig.workspace().scratch("activity.csv");
        try (Writer out = Files.newBufferedWriter(csv)) {
            out.write("id,tenant_id,user_id,action,title,cost,created_at,payload\n");
            for (long id = lastId - rows + 1; id <= lastId; id++) {
                out.write(line(id));
            }
        }
        return csv;
    }

    /** Tenants are skewed: the first has an eighth of the rows. One row in twenty has no user. */
    private String line(long id) {
        SplittableRandom random = new SplittableRandom(id);
        int tenant = (int) (TENANTS * Math.pow(random.nextDouble(), 3));
        String user = random.nextInt(20) == 0
                ? "NULL"
                : Integer.toString(tenant * USERS_PER_TENANT + random.nextInt(USERS_PER_TENANT));
        return id + "," + tenant + "," + user + "," + any(ACTIONS, random) + ","
                + any(VERBS, random) + " the " + any(NOUNS, random) + " no. " + random.nextInt(100_000) + ","
                + random.nextInt(50) + "." + random.nextInt(10, 100) + "," + timeOf(id)
                + ",\"{\"\"client\"\": {\"\"app\"\": \"\"" + any(CLIENTS, random) + "\"\", \"\"build\"\": "
                + random.nextInt(4000, 4300) + "}}\"\n";
    }

    private String timeOf(long id) {
        return TIME.format(END.minus((lastId - id) * (THREE_YEARS_MILLIS / rig.rows()), ChronoUnit.MILLIS));
    }

    private static String any(List<String> words, SplittableRandom random) {
        return words.get(random.nextInt(words.size()));
    }
}
