package io.coldgate.bench.work;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.gateway.demo.LocalServer;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Loads the history from one CSV file into its empty table, with Coldgate and with one LOAD DATA. */
public final class LoadBench {
    private static final String COLUMNS = "id,base_id,record_id,user_id,action,request_id,cost,created_at,payload";

    private final BenchContext rig;
    private final Path csv;
    private final Set<List<List<String>>> checksums = new HashSet<>();

    private interface Loader {
        void load(MariaDb server, Launcher coldgate) throws Exception;
    }

    private LoadBench(BenchContext rig) {
        this.rig = rig;
        this.csv = rig.workspace().scratch("history.csv");
    }

    public static void run(BenchContext rig) throws Exception {
        LoadBench bench = new LoadBench(rig);
        try {
            bench.export();
            bench.compare();
        } finally {
            Files.deleteIfExists(bench.csv);
        }
    }

    private void export() throws Exception {
        try (MariaDb server = rig.data().history();
                JdbcClient direct = server.connect()) {
            Path rows = rig.workspace().scratch("rows.csv");
            // With no escape character, the server would write quotes inside a field as they are.
            direct.execute(
                    "SELECT CONCAT_WS(',', id, base_id, record_id, IFNULL(user_id, ''), action, request_id, IFNULL(cost, ''), created_at,"
                            + " IFNULL(CONCAT('\"', REPLACE(payload, '\"', '\"\"'), '\"'), '')) FROM action_log ORDER BY id INTO OUTFILE "
                            + JdbcClient.literal(rows) + " CHARACTER SET utf8mb4 FIELDS ESCAPED BY ''");
            try (OutputStream out = Files.newOutputStream(csv)) {
                out.write((COLUMNS + "\n").getBytes(UTF_8));
                Files.copy(rows, out);
            }
            Files.delete(rows);
        }
    }

    private void compare() throws Exception {
        Loader ours = (server, coldgate) -> coldgate.run("load", "app.action_log", csv.toString());
        List<Samples> times = rig.rounds()
                .alternate(
                        "load: history, all hot, LOAD DATA",
                        seconds -> timed(rig.rows(), 0, ours),
                        seconds -> timed(0, rig.rows(), ours),
                        seconds -> timed(0, rig.rows(), (server, coldgate) -> loadData(server)));
        ResultCheck.require("different values of COLDGATE_CHECKSUM", 1, checksums.size());
        rig.report().compare("load of history rows", "LOAD DATA", "s", times.get(0), times.get(2), Target.faster(2.5));
        rig.report().compare("load of hot rows", "LOAD DATA", "s", times.get(1), times.get(2), Target.faster(1));
    }

    private double timed(long lastArchivedId, long hotRows, Loader loader) throws Exception {
        Path archive = rig.workspace().scratch("archive");
        try (MariaDb server = rig.data().emptyHistory();
                JdbcClient direct = server.connect()) {
            Launcher coldgate = new Launcher(
                    rig.workspace(), server, Launcher.folder(archive), Launcher.history("app", lastArchivedId));
            double seconds = Rounds.secondsOf(() -> loader.load(server, coldgate));
            ResultCheck.require("rows in MySQL", hotRows, direct.number("SELECT COUNT(*) FROM action_log"));
            // Enters the table in the catalog, for the checksum, if the load has not.
            coldgate.run("archive");
            try (RunningGateway gateway = coldgate.serve();
                    JdbcClient client = gateway.connect()) {
                checksums.add(client.rows("SELECT COLDGATE_CHECKSUM('app.action_log')"));
            }
            return seconds;
        } finally {
            LocalServer.deleteTree(archive);
        }
    }

    private void loadData(MariaDb server) throws SQLException {
        try (JdbcClient direct = server.connect()) {
            direct.execute("LOAD DATA INFILE " + JdbcClient.literal(csv)
                    + " INTO TABLE action_log CHARACTER SET utf8mb4 FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' ESCAPED BY '' IGNORE 1 LINES"
                    + " (id, base_id, record_id, @user_id, action, request_id, @cost, created_at, @payload)"
                    + " SET user_id = NULLIF(@user_id, ''), cost = NULLIF(@cost, ''), payload = NULLIF(@payload, '')");
        }
    }
}
