package io.coldgate.gateway.e2e.commands;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.coldgate.gateway.cli.Main;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** What scripts and newcomers see of the commands: JSON, help, the version and completion. */
class JsonOutputTest {
    private static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    /** Also holds that standard output has nothing else, and that the manual has every key. */
    private static JsonNode parse(Program run, int status) throws IOException {
        JsonNode report = JSON.readTree(run.out());
        assertThat(run.status()).as(run.err()).isEqualTo(status);
        assertThat(report.get("exit_status").intValue()).isEqualTo(status);
        assertThat(report.get("version").intValue()).isOne();
        assertThat(Files.readString(Servers.HOME.resolve("docs/commands.md")))
                .contains(Pattern.compile("(?m)^ *\"(\\w+)\" :")
                        .matcher(run.out())
                        .results()
                        .map(key -> "`" + key.group(1) + "`")
                        .toList());
        return report;
    }

    private static JsonNode report(Installation app, int status, String command) throws IOException {
        JsonNode report = parse(app.coldgate((command + " --json").split(" ")), status);
        assertThat(command).startsWith(report.get("command").textValue());
        return report;
    }

    /** The first result has at least these. */
    private static void assertResult(JsonNode report, String expected) throws IOException {
        JSON.readTree(expected.replace('\'', '"'))
                .properties()
                .forEach(entry -> assertThat(report.at("/results/0/" + entry.getKey()))
                        .as("%s in %s", entry.getKey(), report)
                        .isEqualTo(entry.getValue()));
    }

    private static Program bare(String... words) {
        return Program.coldgate(new StringWriter(), words);
    }

    @Test
    void eachCommandOfATablesLifeReportsItsFigures() throws IOException {
        try (Installation app = new Installation("scripted")
                .source(
                        "CREATE TABLE t (id INT PRIMARY KEY, tenant VARCHAR(9)); INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, '@b'), (4, 'c'), (5, 'c'), (99, 'c');")
                .configure("tables: {scripted.t: {archive_when: id < 50, expire_when: id = 5, tenant: tenant}}")) {
            assertResult(
                    report(app, 0, "check"),
                    "{'shard': 'main', 'schema': 'scripted', 'table': 't', 'state': 'ready', 'estimate/moving_rows': 5, 'blockers': []}");
            assertResult(report(app, 0, "status"), "{'archived_rows': 0, 'last_job': null}");
            assertResult(report(app, 0, "archive"), "{'copied_rows': 5, 'validated_rows': 5, 'purged_rows': 0}");
            app.source("UPDATE t SET tenant = 'd' WHERE id = 4");
            assertResult(
                    report(app, 1, "validate"),
                    "{'state': 'different', 'differences': 1, 'first_differences/0/problem': 'changed'}");
            Program purge = app.coldgate("archive", "--purge", "--json");
            assertResult(parse(purge, 0), "{'purged_rows': 5}");
            assertThat(purge.err()).contains("copying its rows again");
            assertResult(report(app, 0, "files --tenant a"), "{'files/0/rows': 5, 'files/0/tenant_rows': 2}");
            assertResult(report(app, 0, "restore t --tenant a"), "{'restored_rows': 2, 'plain': false}");
            assertResult(
                    report(app, 0, "status"), "{'archived_rows': 3, 'held_tenants': ['a'], 'last_job/state': 'done'}");
            assertResult(report(app, 0, "release"), "{'released': true}");
            assertResult(report(app, 0, "compact"), "{'dropped_rows': 2}");
            assertResult(
                    report(app, 0, "erase t --tenant @b --yes"), "{'archived_rows': 1, 'hot_rows': 0, 'left_out': []}");
            assertResult(report(app, 0, "expire"), "{'archived_rows': 1}");
            Path rows = Files.writeString(app.file().resolveSibling("rows.csv"), "id,tenant\n100,e\n101,e\n");
            assertResult(report(app, 0, "load t " + rows), "{'finished': true, 'read_rows': 2, 'hot_rows': 2}");
            assertThat(report(app, 0, "reclaim").at("/results/0/bytes_after").longValue())
                    .isPositive();
            assertThat(report(app, 0, "adopt").at("/results/0/outcome").textValue())
                    .startsWith("now owned");
        }
    }

    @Test
    void everyKindOfFailureIsInTheReport() throws IOException {
        assertThat(parse(bare("archive", "--purje", "--json"), 2)
                        .at("/errors/0/message")
                        .textValue())
                .contains("--purje");
        assertThat(parse(bare("status", "--json", "-c", "absent.yaml"), 2)
                        .at("/errors/0/message")
                        .textValue())
                .contains("no configuration file");
        try (Installation app = new Installation("scripted")
                .source("CREATE TABLE keyless (id INT)")
                .configure(
                        "  gone: {host: 127.0.0.1, port: %d, user: coldgate}\n".formatted(LocalServer.freePort())
                                + "tables: {scripted.keyless: {archive_when: id > 0}, scripted.absent: {archive_when: id > 0}}")) {
            JsonNode report = report(app, 2, "archive");

            assertThat(report.get("errors"))
                    .extracting(error -> error.get("shard").asText() + " "
                            + error.get("table").asText() + " "
                            + error.get("message").asText().substring(0, 12))
                    .containsExactly("main keyless blocked: the", "main absent there is no ", "gone null cannot reach");
            assertThat(report.get("shards").toString())
                    .isEqualTo(
                            "[{'name':'main','exit_status':2,'left_out':false},{'name':'gone','exit_status':1,'left_out':true}]"
                                    .replace('\'', '"'));
            assertResult(
                    report(app, 1, "check keyless --shard main"),
                    "{'state': 'blocked', 'estimate': null, 'blockers/0/purge_only': false}");
        }
    }

    @Test
    void everyCommandHasHelpWithAnExampleThatParses() {
        CommandLine main = new CommandLine(Main.class);
        for (String command : main.getSubcommands().keySet()) {
            List<String> examples = bare(command, "--help")
                    .succeeded()
                    .out()
                    .lines()
                    .filter(line -> line.matches("  (source <\\()?coldgate " + command + "\\b.*"))
                    .toList();

            assertThat(examples).as(command).isNotEmpty();
            for (String example : examples) {
                new CommandLine(Main.class)
                        .parseArgs(Pattern.compile("'[^']*'|[^ )]+")
                                .matcher(example.replaceFirst(".*?coldgate ", ""))
                                .results()
                                .map(MatchResult::group)
                                .toArray(String[]::new));
            }
        }
        assertThat(bare("--version").succeeded().out()).matches("coldgate \\d+\\.\\d+\\.\\d+\\S*\\R");
    }

    @Test
    void bashCompletesCommandsAndOptions() throws IOException {
        Path script = Files.writeString(
                Servers.temporaryFolder().resolve("completion"),
                bare("completion").succeeded().out());
        String complete = """
                source "$0"
                try() { COMP_WORDS=($1); COMP_LINE=$1; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _complete_coldgate; echo "${COMPREPLY[@]}"; }
                try 'coldgate arc'; try 'coldgate archive --pu'
                """;

        assertThat(Program.run(new ProcessBuilder("bash", "-c", complete, script.toString()))
                        .succeeded()
                        .out()
                        .lines())
                .containsExactly("archive", "--purge");
    }
}
